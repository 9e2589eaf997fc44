// Writes profiles of itself with runtime/pprof into the current folder.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

var sum uint64
var kept [][]byte

func mix(x uint64) uint64 { return x*6364136223846793005 + x>>7 } // inlined

//go:noinline
func spin(context.Context) {
	for i := 0; i < 50000000; i++ {
		sum = mix(sum + 1)
	}
}

//go:noinline
func keep(blocks int, size int) {
	for i := 0; i < blocks; i++ {
		kept = append(kept, make([]byte, size))
	}
}

func create(name string) *os.File {
	file, err := os.Create(name)
	if err != nil {
		panic(err)
	}
	return file
}

// Waits for another goroutine, which stays for good.
func meet(ctx context.Context) {
	channel := make(chan int)
	go func() {
		time.Sleep(time.Millisecond)
		channel <- 1
		select {}
	}()
	<-channel
}

func writeBothWays(name string) {
	pprof.Lookup(name).WriteTo(create(name+".twin.pb.gz"), 0)
	pprof.Lookup(name).WriteTo(create(name+".txt"), 1)
}

func main() {
	runtime.MemProfileRate = 1
	kept = make([][]byte, 0, 10)
	keep(10, 1<<20)
	runtime.GC()
	pprof.WriteHeapProfile(create("heap.pb.gz"))

	pprof.StartCPUProfile(create("cpu.pb.gz"))
	pprof.Do(context.Background(), pprof.Labels("tenant", "a"), spin)
	pprof.Do(context.Background(), pprof.Labels("tenant", "b"), spin)
	pprof.StopCPUProfile()

	runtime.SetBlockProfileRate(1)
	pprof.Do(context.Background(), pprof.Labels("tenant", `"c"`, "zone", "d"), meet)
	runtime.SetBlockProfileRate(0)
	runtime.MemProfileRate = 1 << 20 // so that the counts are scaled
	for _, name := range []string{"allocs", "block", "goroutine"} {
		writeBothWays(name)
	}
}
