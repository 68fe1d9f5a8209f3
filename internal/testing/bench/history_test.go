//go:build linux

package bench

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/journal/postgres"
	"github.com/rssrun/rssrun/provider"
)

// A talker says about 2,500 bytes of random words, which compress less than prose does.
type talker struct {
	random *rand.Rand
	said   int
}

func (t *talker) say() string {
	var text strings.Builder
	for text.Len() < 2500 {
		for range 2 + t.random.IntN(7) {
			text.WriteByte(byte('a' + t.random.IntN(26)))
		}
		text.WriteByte(' ')
	}
	t.said += text.Len()
	return text.String()
}

func (t *talker) Complete(context.Context, *provider.Request, func(provider.Delta)) (*provider.Response, error) {
	return &provider.Response{Message: provider.NewText(provider.Assistant, t.say())}, nil
}

// cpuTime returns the process's CPU time for some work, in milliseconds.
func cpuTime(work func()) float64 {
	used := func() time.Duration {
		var usage syscall.Rusage
		must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	work()
	return (used() - before).Seconds() * 1000
}

func folderSize(dir string) (size int64) {
	must(0, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			size += must(entry.Info()).Size()
		}
		return err
	}))
	return size
}

// BenchmarkConversation reports how many times its text a conversation of 500 prompts adds to the state
// folder and the database, and the CPU time of a prompt at the 50th and at the 500th.
func BenchmarkConversation(b *testing.B) {
	for _, store := range []string{"sqlite", "postgres"} {
		b.Run(store, func(b *testing.B) {
			for b.Loop() {
				url := ""
				if store == "postgres" {
					url = pgtest.Database(b)
				}
				converse(b, url)
			}
		})
	}
}

func converse(b *testing.B, url string) {
	options := host.Options{StateDir: b.TempDir(), CacheDir: testcache.Dir(b.TempDir())}
	model, settings := &talker{random: rand.New(rand.NewPCG(1, 1))}, host.Settings{Workspace: b.TempDir(), ContextWindow: 10_000_000}
	var last string
	talk := func(prompts int) (stored int64, eachMs float64) {
		if url != "" {
			options.Store = must(postgres.Open(b.Context(), url))
		}
		h := must(host.Open(b.Context(), options))
		for i := range prompts {
			took := cpuTime(func() {
				end := must(must(h.Start(b.Context(), host.Task{Prompt: model.say(), Continue: last, Provider: model, Settings: settings})).Wait())
				if last = end.RunID; end.Error != nil {
					b.Fatal(end.Error)
				}
			})
			if i >= prompts-10 {
				eachMs += took / 10
			}
			if url != "" && i%50 == 48 { // as autovacuum would each minute, at a person's pace
				pgtest.Exec(b, url, `VACUUM rssrun.runs`)
			}
		}
		must(0, h.Close())
		if url != "" {
			pgtest.Exec(b, url, `SELECT pg_database_size(current_database())`, &stored)
		}
		return stored + folderSize(options.StateDir), eachMs
	}
	empty, _ := talk(1) // with the program
	_, early := talk(49)
	full, late := talk(450)
	b.ReportMetric(float64(full-empty)/float64(model.said), "x-text")
	b.ReportMetric(early, "ms/50th")
	b.ReportMetric(late, "ms/500th")
}

// BenchmarkWake reports the CPU time to wake a run that waits after so many steps and to suspend it
// again: in a host that must replay it, and in the one that suspended it a moment ago.
func BenchmarkWake(b *testing.B) {
	const wakes = 10
	loop, cache := filepath.Join(b.TempDir(), "puppet.wasm"), testcache.Dir(b.TempDir())
	build := exec.CommandContext(b.Context(), "go", "build", "-o", loop, "../../../host/testdata/puppet")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	must(0, build.Run())
	for _, steps := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(steps), func(b *testing.B) {
			ctx, options := b.Context(), host.Options{StateDir: b.TempDir(), CacheDir: cache}
			hosts := []*host.Host{must(host.Open(ctx, options)), must(host.Open(ctx, options))}
			defer func() { hosts[0].Close(); hosts[1].Close() }()
			for b.Loop() {
				moves := "[" + strings.Repeat(`"dice",`, steps) + strings.Repeat(`{"op":"signal.wait","name":"go"},`, 2*wakes+1) + `"dice"]`
				must(hosts[1].Load(ctx, loop))
				task := host.Task{Prompt: "go", Input: []byte(moves), Program: must(hosts[0].Load(ctx, loop)), Provider: &pacedModel{}}
				id := must(must(hosts[0].Start(ctx, task)).Wait()).RunID
				for turns, unit := range []string{"ms/kept", "ms/replayed"} {
					b.ReportMetric(cpuTime(func() {
						for i := range wakes {
							h := hosts[turns*(i+1)%2]
							must(0, h.Signal(ctx, id, "go", nil))
							if last := must(must(h.Resume(ctx, id, host.Resumption{Provider: task.Provider})).Wait()); !last.Error.IsWait() {
								b.Fatal(last.Type, last.Error)
							}
						}
					})/wakes, unit)
				}
			}
		})
	}
}
