# A guest of the bed: a boot sector that counts, and uses as much CPU as its disk says.
#
# Each round takes ten ticks of the BIOS clock, or 0.55 s. The guest sends the round's number to its serial
# port, as 4 bytes with the lowest first. The number lives only in a register, so a restart counts from 1.
# The first byte of the disk's second sector says for how many ticks of a round it spins. Unless the next
# byte is 0, it also rewrites its memory in each round, so that a slow migration never catches up.

        .code16
        .set CLOCK, 0x46c
        .set SERIAL, 0x3f8
        .set LOAD, 0x8000
        .set RESTLESS, LOAD + 1

        cli
        xorw %ax, %ax
        movw %ax, %ds
        movw %ax, %es
        movw %ax, %ss
        movw $0x7000, %sp
        sti

        call fill
        xorl %ebp, %ebp
round:  incl %ebp
        movl %ebp, %eax
        movw $SERIAL, %dx
        .rept 4
        outb %al, %dx
        shrl $8, %eax
        .endr

        movb $2, %ah            # read
        movb $1, %al            # one sector,
        movw $2, %cx            # the second,
        movw $0x80, %dx         # of the first disk
        movw $LOAD, %bx
        int $0x13

        cmpb $0, RESTLESS
        je calm
        call fill

calm:   movb $10, %cl           # ticks left in this round
tick:   movb CLOCK, %ch
pass:   cmpb LOAD, %cl
        jbe spin
        hlt
spin:   cmpb CLOCK, %ch
        je pass
        decb %cl
        jnz tick
        jmp round

# A migration skips pages of zeros, so this gives it 12 MiB to copy. QEMU's emulator checks no segment limits.
fill:   movl $4 << 20, %edi
page:   movb $1, (%edi)
        addl $4096, %edi
        cmpl $16 << 20, %edi
        jne page
        ret

        .org 510
        .byte 0x55, 0xaa
