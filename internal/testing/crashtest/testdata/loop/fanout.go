package main

import "strconv"

// fanOut asks four questions in a batch, spawns three children, and finishes with the batch's reply.
func fanOut() {
	for n := range 4 {
		call(`{"op":"thread.new","messages":[{"role":"user","text":"q` + strconv.Itoa(n+1) + `"}]}`)
	}
	reply := call(`{"op":"provider.batch","concurrency":2,"calls":[{"thread":"t1"},{"thread":"t2"},{"thread":"t3"},{"thread":"t4"}]}`)
	for range 3 {
		call(`{"op":"agent.spawn","program":"self","prompt":"child"}`)
	}
	call(`{"op":"agent.wait"}`)
	call(`{"op":"run.finish","value":` + reply[:len(reply)-1] + `}`)
}
