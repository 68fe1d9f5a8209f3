package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/testing/need"
)

// TestMain is another process's build when a test starts it as that. The build
// says when it has begun, and ends with its standard input.
func TestMain(m *testing.M) {
	dir := os.Getenv("RSSRUN_TEST_BUILD")
	if dir == "" {
		m.Run()
		return
	}
	_, err := buildWith(context.Background(), dir, "", Options{CacheDir: os.Args[1]}, func(*job) error {
		fmt.Println("begun")
		_, err := io.Copy(io.Discard, os.Stdin)
		return err
	})
	if err != nil {
		panic(err)
	}
}

func TestProcessesShareABuildUnlessTheBuilderDies(t *testing.T) {
	for _, killed := range []bool{false, true} {
		dir, options := plant(t, map[string]string{"a": "1"}), Options{CacheDir: t.TempDir()}
		other := exec.CommandContext(t.Context(), os.Args[0], options.CacheDir)
		other.Env = append(os.Environ(), "RSSRUN_TEST_BUILD="+dir)
		input, _ := other.StdinPipe()
		output, _ := other.StdoutPipe()
		if err := other.Start(); err != nil {
			t.Fatal(err)
		}
		if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(10*lockRetry, func() {
			if killed {
				_ = other.Process.Kill()
			} else {
				_ = input.Close()
			}
		})
		built := false
		wasm, err := buildWith(t.Context(), dir, "", options, func(*job) error { built = true; return nil })
		if err != nil || built != killed || !strings.HasPrefix(string(wasm), smallestLoop) {
			t.Errorf("killed is %v, but built is %v; %v", killed, built, err)
		}
		_ = other.Wait()
	}
}

func TestBuildsThatRunScriptsTakeTurnsWithTheirCache(t *testing.T) {
	dir, options := plant(t, map[string]string{"a": "1"}), Options{CacheDir: t.TempDir()}
	_, err := buildWith(t.Context(), dir, "v1", options, func(*job) error {
		ctx, cancel := context.WithTimeout(t.Context(), 10*lockRetry)
		defer cancel()
		_, err := buildWith(ctx, dir, "v2", options, func(*job) error { return nil })
		return err
	})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("the second build did not wait: %v", err)
	}
}

func TestARelativePathEntryDoesNotLeadIntoTheTree(t *testing.T) {
	sh := need.Program(t, "sh")
	t.Setenv("PATH", strings.Join([]string{filepath.Dir(sh), ".", ""}, string(filepath.ListSeparator)))
	dir := plant(t, map[string]string{"planted": "#!/bin/sh\n"})
	_, err := buildWith(t.Context(), dir, "", Options{Unconfined: true}, func(j *job) error {
		return j.fetch(t.Context(), nil, "sh", "-c", "./planted && ! command -v planted")
	})
	if err != nil {
		t.Fatal(err)
	}
}
