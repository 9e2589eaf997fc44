// index ROUNDS: sorts, maps and encodes records on two goroutines, with the collector busy.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"sort"
	"strconv"
)

func buildIndex(seed int) int {
	index := map[string][]int{}
	for i := 0; i < 20000; i++ {
		seed = (seed*1103515245 + 12345) % 2147483648
		key := strconv.Itoa(seed % 3001)
		index[key] = append(index[key], seed)
	}
	for _, values := range index {
		sort.Ints(values)
	}
	encoded, _ := json.Marshal(index)
	return len(encoded)
}

func worker(rounds int, results chan<- int) {
	total := 0
	for round := 0; round < rounds; round++ {
		total += buildIndex(round)
	}
	results <- total
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	results := make(chan int)
	go worker(rounds, results)
	go worker(rounds, results)
	fmt.Println(<-results + <-results)
}
