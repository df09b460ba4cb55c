; A DOS program that drives COM1's UART itself. It dials, waits for DCD, greets the far end,
; and hangs up by DTR when that end sends "!". It reports each step on standard output.

        org 0x100

DATA    equ 0x3F8
LCR     equ DATA + 3
MCR     equ DATA + 4
LSR     equ DATA + 5
MSR     equ DATA + 6
DCD     equ 0x80

%macro put 2
        mov dx, %1
        mov al, %2
        out dx, al
%endmacro

%macro await 3                  ; register, bit, and the jump that means "not yet"
        mov dx, %1
%%poll: in al, dx
        test al, %2
        %3 %%poll
%endmacro

%macro print 1
        mov dx, %1
        mov ah, 9
        int 0x21
%endmacro

        put LCR, 0x80           ; the divisor follows
        put DATA, 12            ; 9600 baud
        put DATA + 1, 0
        put LCR, 3              ; 8N1
        put MCR, 3              ; DTR and RTS
        await MSR, DCD, jnz
        mov si, dial
        call send
        await MSR, DCD, jz
        print carrier
        mov si, hello
        call send
listen: await LSR, 1, jz
        mov dx, DATA
        in al, dx
        cmp al, '!'
        jne listen
        put MCR, 2              ; RTS alone
        await MSR, DCD, jnz
        print hung_up
        ret

send:   await LSR, 0x20, jz
        lodsb
        mov dx, DATA
        out dx, al
        cmp byte [si], 0
        jne send
        ret

dial    db "ATDT5550002", 13, 0
hello   db "hello from DOS", 0
carrier db "carrier, $"
hung_up db "hung up$"
