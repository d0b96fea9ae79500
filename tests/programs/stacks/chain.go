package main

var sink int

//go:noinline
func leaf() {
	for i := 0; i < 200000000; i++ {
		sink += i
	}
}

func inlined() {
	leaf()
	sink++
}

//go:noinline
func outer(done chan bool) {
	inlined()
	done <- true
}

func main() {
	done := make(chan bool)
	go outer(done)
	<-done
}
