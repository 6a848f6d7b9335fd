#include <cuatom.h>
#include <stdio.h>

int main(void) {
    return puts(cuatom_version()) < 0;
}
