//go:build unix

package checkpoint

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"
)

// BenchmarkCost reports what checkpoints cost in a large repository: a command against one in an
// empty folder, and a later run's baseline against git status.
func BenchmarkCost(b *testing.B) {
	for _, files := range []int{10_000, 100_000} {
		b.Run(strconv.Itoa(files), func(b *testing.B) {
			large, empty := newFixture(b), newFixture(b)
			for n := range files {
				name := fmt.Sprintf("%s/p%d/d%d/f%d.go", large.dir, n/1000, n/20, n)
				must(0, os.MkdirAll(filepath.Dir(name), 0o755))
				must(0, os.WriteFile(name, bytes.Repeat(fmt.Appendf(nil, "line of file %d\n", n), 100), 0o644))
			}
			large.sh("git init -q; git add .; git -c gc.auto=0 commit -qm all; git repack -adq; sleep 1; git status")
			median := func(work func()) float64 {
				times := make([]float64, 9)
				for i := range times {
					began := time.Now()
					work()
					times[i] = time.Since(began).Seconds()
				}
				slices.Sort(times)
				return times[len(times)/2]
			}
			began := time.Now()
			large.run("true")
			first := time.Since(began)
			for b.Loop() {
				command := func(f *fixture) float64 { return median(func() { f.run("echo x >>log") }) }
				b.ReportMetric(command(large)/command(empty), "x-empty-folder")
				must(0, large.tracker.Close())
				runs := 0
				baseline := median(func() {
					runs++
					must(0, os.WriteFile(large.dir+"/edited", []byte(strconv.Itoa(runs)), 0o644))
					tracker := large.Track(strconv.Itoa(runs), large.dir, nil, 1<<30)
					must(0, must(tracker.Begin(b.Context(), ""))(nil))
					must(0, tracker.Close())
				})
				b.ReportMetric(baseline/median(func() { large.sh("git status --porcelain") }), "x-git-status")
				b.ReportMetric(baseline, "s-baseline")
			}
			b.ReportMetric(first.Seconds(), "s-first-baseline")
		})
	}
}
