// Prints what the Go runtime itself says of the addresses on a stack with inlined calls:
// the address, and then the function, file and line of each frame.
package main

import (
	"fmt"
	"runtime"
)

//go:noinline
func report() {
	for skip := 1; ; skip++ {
		pc, file, line, ok := runtime.Caller(skip)
		if !ok {
			return
		}
		fmt.Printf("%x\t%s\t%s\t%d\n", pc, runtime.FuncForPC(pc).Name(), file, line)
	}
}

func inner() { report() }

func middle() { inner() }

func main() {
	middle()
}
