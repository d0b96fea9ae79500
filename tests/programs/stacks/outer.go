// Go code that leaves its goroutine's stack, with an oracle: root_N only ever leads to leaf_N.
// Usage: outer MODE MILLISECONDS, or outer MODE CALLS counted.
// The modes that call C are in outer_cgo.go.
package main

import (
	"math/rand"
	"os"
	"strconv"
	"syscall"
	"time"
)

var sink []byte
var total int
var work func()
var modes = map[string]func(int){}

//go:noinline
func leaf_0() { work(); total += 1 }

//go:noinline
func leaf_1() { work(); total += 2 }

//go:noinline
func leaf_2() { work(); total += 3 }

var leaves = []func(){leaf_0, leaf_1, leaf_2}
var way func(int)

//go:noinline
func root_0() { way(0); total++ }

//go:noinline
func root_1() { way(1); total++ }

//go:noinline
func root_2() { way(2); total++ }

//go:noinline
func spin() {
	for i := 100000 + rand.Intn(500000); i > 0; i-- {
		total += i
	}
}

//go:noinline
func recurse(depth int, root int) byte {
	var buffer [224]byte
	buffer[depth%len(buffer)] = 1
	if depth == 0 {
		leaves[root]()
		return 0
	}
	return recurse(depth-1, root) + buffer[root]
}

func main() {
	modes["clock"] = func(root int) {
		work = func() {
			for i := 0; i < 3000; i++ {
				time.Now()
			}
		}
		leaves[root]()
	}
	modes["allocate"] = func(root int) {
		work = func() {
			for i := 0; i < 100; i++ {
				sink = make([]byte, 40000)
			}
		}
		leaves[root]()
	}
	modes["deep"] = func(root int) {
		work = spin
		recurse(1000, root)
	}
	roots := []func(){root_0, root_1, root_2}
	calls := 0
	call := func() { calls++; roots[calls/10%len(roots)]() }
	way = modes[os.Args[1]]
	if os.Args[1] == "grow" {
		way = func(root int) {
			work = func() {}
			recurse(100, root)
		}
		inGoroutine, done := call, make(chan bool)
		call = func() {
			go func() { inGoroutine(); done <- true }()
			<-done
		}
	}
	limit, _ := strconv.Atoi(os.Args[2])
	if len(os.Args) > 3 {
		for calls < limit {
			call()
		}
		return
	}
	for cpuTime() < time.Duration(limit)*time.Millisecond {
		for i := 0; i < 99; i++ {
			call()
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
