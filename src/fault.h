/* Errors that the work finds in the data, and waiting for them. */
#ifndef CUATOM_FAULT_H
#define CUATOM_FAULT_H

#include "backend.h"

/* Reports and clears a fault of finished work. */
cuatom_status cuatom_take_fault(cuatom_workspace *workspace, cuatom_fault_kind kind);

#endif
