// Go preempts goroutines with SIGURG. With one processor, this ends only if that works.
package main

// static void nothing(void) {}
import "C"

import (
	"fmt"
	"runtime"
	"time"
)

var counter int

//go:noinline
func forever() {
	for {
		counter++
	}
}

func main() {
	C.nothing()
	runtime.GOMAXPROCS(1)
	go forever()
	for i := 0; i < 2; i++ {
		time.Sleep(time.Millisecond)
		runtime.GC()
	}
	fmt.Println("preempted")
}
