#include "runner.h"

const bool on_device = true;
