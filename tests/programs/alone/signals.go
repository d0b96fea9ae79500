// Works in several goroutines, and lists the signals that came meanwhile.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func depth(n int) int {
	if n == 0 {
		return 0
	}
	return 1 + depth(n-1)
}

func main() {
	got := make(chan os.Signal, 1000)
	signal.Notify(got)
	sums := make(chan int)
	for i := 0; i < 8; i++ {
		go func() { sums <- depth(50000) }()
	}
	for i := 0; i < 8; i++ {
		fmt.Println(<-sums)
	}
	for len(got) > 0 {
		// The runtime preempts goroutines with SIGURG.
		if number := <-got; number != syscall.SIGURG {
			fmt.Println(number)
		}
	}
	os.Exit(6)
}
