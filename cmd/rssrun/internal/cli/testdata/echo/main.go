//go:build wasip1

// Echo is a loop that waits for a person's input, and answers with it.
package main

import (
	"bufio"
	"encoding/json"
	"os"
)

func main() {
	requests := json.NewEncoder(os.Stdout)
	_ = requests.Encode(map[string]string{"op": "input.next"})
	line, _ := bufio.NewReader(os.Stdin).ReadBytes('\n')
	var input struct{ Text string }
	_ = json.Unmarshal(line, &input)
	_ = requests.Encode(map[string]string{"op": "run.finish", "text": "heard " + input.Text})
}
