#!/bin/sh
# A failure without `stat` stops the program, with the message and a failing exit status.
output=$(tests/fortran/uncaught 2>&1) && stopped=no || stopped=yes
printf '%s\n' "$output"
case $stopped:$output in
*"went on"*) exit 1 ;;
yes:*"ERROR STOP"*"cuatom_minval: dim is 2"*) exit 0 ;;
*) exit 1 ;;
esac
