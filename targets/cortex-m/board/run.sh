#!/bin/sh
# run.sh MACHINE IMAGE: runs firmware under qemu, and exits with the firmware's status.
# Under -icount every instruction takes 256 ns, so that the timer counts instructions.
machine=$1 image=$2 emulator=qemu-system-arm
case $machine in
  microbit) set -- -global nrf51-soc.flash-size=524288 ;;
  virt) emulator=qemu-system-riscv32 && set -- -bios none -cpu rv32,a=false,f=false,d=false ;;
  *) set -- ;;
esac
exec "$emulator" -M "$machine" "$@" -kernel "$image" \
  -display none -monitor none -serial none -icount shift=8,align=off,sleep=off \
  -chardev stdio,id=console -semihosting-config enable=on,target=native,chardev=console < /dev/null
