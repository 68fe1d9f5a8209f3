package cli

import (
	"bufio"
	"context"
	"os"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
)

// A keyboard reads lines from standard input. A read cannot be called off, so
// one that outlives its question serves the next.
type keyboard struct {
	screen  *display.Screen
	mu      sync.Mutex
	pending chan typedLine
	// fed means that a script put the waiting lines there before the run began.
	fed bool
}

type typedLine struct {
	text string
	err  error
}

// forget drops what was typed before a request is first shown, which cannot be an answer to it.
func (k *keyboard) forget() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.fed = k.fed && inputWaits()
	if reading := k.pending != nil && len(k.pending) == 0; k.fed || reading {
		return
	}
	for line := make([]byte, 4096); inputWaits(); {
		if _, err := os.Stdin.Read(line); err != nil {
			return
		}
	}
}

func (k *keyboard) ask(ctx context.Context, question string) (answer string, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.screen.Ask(question)
	defer func() {
		if err != nil {
			k.screen.Note("")
		}
	}()
	if k.pending == nil || len(k.pending) > 0 { // a line that was typed between two questions answers neither
		k.pending = make(chan typedLine, 1)
		go func(to chan<- typedLine) {
			text, err := bufio.NewReader(os.Stdin).ReadString('\n')
			to <- typedLine{strings.TrimRight(text, "\r\n"), err}
		}(k.pending)
	}
	select {
	case line := <-k.pending:
		k.pending, k.fed = nil, k.fed && inputWaits()
		return line.text, line.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
