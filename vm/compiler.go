package vm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/rssrun/rssrun/vm/internal/admission"
)

// wazero's compiler cannot be interrupted within a function, takes more than
// linear time and memory on some, and a panic in one of its workers cannot be
// recovered. So it runs in a child process: this same binary, diverted by init.

// childDraftEnv names the draft entry that a child is to fill. Its one argument
// is the size of the module, which it reads from standard input.
const childDraftEnv = "RSSRUN_COMPILE_INTO"

// greeting is a child's first output. Without it, the binary never reached
// childMain, and its failure says nothing about the module.
const greeting = "compiling\n"

// A child's exit statuses. With exitRefused, it prints the reason.
const (
	exitCrashed = 2 // set by the Go runtime
	exitRefused = 3
	exitNoDisk  = 4
)

func init() {
	if draft := os.Getenv(childDraftEnv); draft != "" && len(os.Args) == 2 {
		syscall.Exit(childMain(draft, os.Args[1])) // os.Exit lingers a second in a race build
	}
}

// compileError is a failure to compile that is the module's doing.
type compileError string

func (e compileError) Error() string { return string(e) }

func invalid(err error) compileError {
	return compileError(fmt.Sprintf("it is not valid WebAssembly: %.500v", err))
}

// compileBudget is many times what real modules of that size need.
func compileBudget(size int) (memory int64, duration time.Duration) {
	return 512<<20 + 64*int64(size), time.Minute + time.Duration(size>>20)*30*time.Second
}

func compileInChild(ctx context.Context, draft string, metered []byte) error {
	self := "/proc/self/exe" // still this binary after an upgrade has replaced the file
	if runtime.GOOS != "linux" {
		var err error
		if self, err = os.Executable(); err != nil {
			return err
		}
	}
	_, duration := compileBudget(len(metered))
	ctx, cancel := context.WithTimeoutCause(ctx, duration, compileError(fmt.Sprintf("it is too complex to compile within %v", duration)))
	defer cancel()

	var output strings.Builder
	cmd := exec.CommandContext(ctx, self, strconv.Itoa(len(metered)))
	cmd.Args[0] = "rssrun-compile"
	cmd.Env = []string{childDraftEnv + "=" + draft}
	cmd.Stdout = &output
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_, _ = stdin.Write(metered) // if the child died, Wait says how
	err = cmd.Wait()
	switch _, reason, greeted := strings.Cut(output.String(), greeting); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !greeted:
		return errors.New("the compiler did not start")
	case err == nil:
		return nil
	case cmd.ProcessState.ExitCode() == exitNoDisk:
		return err
	case cmd.ProcessState.ExitCode() == exitRefused:
		return compileError(reason)
	case cmd.ProcessState.ExitCode() == exitCrashed:
		return compileError("it crashed the compiler")
	default:
		return compileError(fmt.Sprintf("its compilation was cut short (%v)", err))
	}
}

func childMain(draft, sizeArgument string) (status int) {
	signal.Ignore(os.Interrupt, syscall.SIGTERM) // the parent decides what these mean
	fmt.Print(greeting)
	size, err := strconv.Atoi(sizeArgument)
	if err != nil {
		return exitCrashed
	}
	metered := make([]byte, size)
	if _, err := io.ReadFull(os.Stdin, metered); err != nil {
		return exitCrashed
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // ends when the parent does
		os.Exit(exitCrashed)
	}()
	memory, _ := compileBudget(size)
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(memory / 2)
	go exitAbove(memory)

	ctx := experimental.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), 8))
	switch err := writeNative(ctx, draft, metered); {
	case err == nil:
		return 0
	case errors.As(err, new(compileError)):
		fmt.Print(err)
		return exitRefused
	default:
		return exitNoDisk
	}
}

// exitAbove ends the child once it holds more than limit bytes.
func exitAbove(limit int64) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		metrics.Read(samples)
		if samples[0].Value.Uint64()-samples[1].Value.Uint64() > uint64(limit) {
			fmt.Printf("it is too complex to compile within %d MiB of memory", limit>>20)
			os.Exit(exitRefused)
		}
	}
}

// compileToFile compiles wasm into a new wazero cache in dir, and returns the file.
// It is for the child, which frees nothing.
func compileToFile(ctx context.Context, dir string, wasm []byte) (string, error) {
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return "", err
	}
	config := wazero.NewRuntimeConfig().WithCompilationCache(cache)
	_, err = wazero.NewRuntimeWithConfig(ctx, config).CompileModule(ctx, wasm)
	switch {
	case err == nil:
		return nativeFile(dir)
	case errors.As(err, new(*fs.PathError)), errors.As(err, new(*os.LinkError)):
		return "", err
	default:
		return "", invalid(err)
	}
}

// compileHere is the last resort, for a machine where no child can be started or
// no folder written. Only admission's limits bound it.
func compileHere(ctx context.Context, admitted admission.Module) (m *Module, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = compileError(fmt.Sprintf("it crashed the compiler: %v", p))
		}
	}()
	if m, err = newModule(ctx, wazero.NewRuntimeConfig(), admitted.Metered); err != nil {
		return nil, invalid(err)
	}
	m.image = image{offset: admitted.Image.Offset, content: admitted.Image.Content}
	return m, nil
}
