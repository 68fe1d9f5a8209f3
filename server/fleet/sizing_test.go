//go:build linux

package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/pgtest"
)

// BenchmarkSizing gives the figures in docs/server.md.
func BenchmarkSizing(b *testing.B) {
	shared := newSite(b, "", modeltest.Reply{})
	for _, load := range []struct {
		name, command string
		times         int
		measure       func(b *testing.B, site *site, server, worker *node)
	}{
		{"Waiting", "touch up; sleep 600", 1, measureWaiting},
		{"Working", "yes | head -c 2000", 10, measureWorking},
		{"LargeOutput", "yes a line of output | head -c 200000000", 1, measureLargeOutput},
	} {
		b.Run(load.name, func(b *testing.B) {
			for b.Loop() {
				site := new(*shared)
				site.t, site.database, site.workspaces, site.reply = b, pgtest.Database(b), b.TempDir(), runCommand(load.command, load.times)
				server, worker := site.serve(), site.start("worker", "--concurrency", "45")
				await(b, "the worker to start", func() bool { return strings.Contains(worker.output(), "waiting for runs") })
				load.measure(b, site, server, worker)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// runCommand varies the command, or the loop would take the model to be stuck.
func runCommand(command string, times int) modeltest.Reply {
	return modeltest.From(func(request *modeltest.Request) modeltest.Reply {
		done := len(request.Results())
		if done == times {
			return modeltest.Say("done")
		}
		return modeltest.Call("terminal", map[string]any{"argv": []string{"sh", "-c", command, strconv.Itoa(done)}})
	})
}

func measureWaiting(b *testing.B, site *site, server, worker *node) {
	const runs = 45
	pid := strconv.Itoa(worker.Process.Pid)
	idle := mebibytes(b, pid+"/status", "VmRSS")
	for range runs {
		server.submit("wait")
	}
	await(b, "the commands to start", func() bool {
		started, _ := filepath.Glob(filepath.Join(site.workspaces, "*", "up"))
		return len(started) == runs
	})
	var helpers float64
	threads, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, children := range threads {
		for child := range strings.FieldsSeq(readProc(b, strings.TrimPrefix(children, "/proc/"))) {
			helpers += mebibytes(b, child+"/smaps_rollup", "Pss")
		}
	}
	b.ReportMetric(idle, "idle-MiB")
	b.ReportMetric((mebibytes(b, pid+"/status", "VmRSS")-idle)/runs, "worker-MiB/run")
	b.ReportMetric(helpers/runs, "helper-MiB/run")
}

func measureWorking(b *testing.B, site *site, server, worker *node) {
	const runs = 50
	var ids []string
	for range runs {
		ids = append(ids, server.submit("work"))
	}
	await(b, "the runs to end", func() bool { return count(b, site.database, `runs WHERE status IN ('queued', 'running')`) == 0 })
	var turns float64
	for _, id := range ids {
		events := server.events(id)
		if last := events[len(events)-1]; last.Error != nil {
			b.Fatalf("run %s: %v", id, last.Error)
		} else {
			turns += float64(last.Turns)
		}
	}
	// Fields 14 to 17 are the process's user and system time, and then its children's, in 10 ms.
	var user, system, childUser, childSystem float64
	fields := strings.Fields(readProc(b, fmt.Sprint(worker.Process.Pid, "/stat")))
	_, err := fmt.Sscan(strings.Join(fields[13:], " "), &user, &system, &childUser, &childSystem)
	check(b, err)
	var stored float64
	pgtest.Exec(b, site.database, `SELECT pg_total_relation_size('rssrun.records') + pg_total_relation_size('rssrun.runs')`, &stored)
	b.ReportMetric(10*(user+system)/turns, "worker-cpu-ms/turn")
	b.ReportMetric(10*(childUser+childSystem)/turns, "command-cpu-ms/turn")
	b.ReportMetric(stored/1000/runs, "journal-kB/run")
}

func measureLargeOutput(b *testing.B, site *site, server, worker *node) {
	path := "/v1/runs/" + server.submit("print")
	artifact := regexp.MustCompile(`artifact://([\w-]+)`).FindSubmatch(server.call("GET", path+"/events", nil))
	if artifact == nil {
		b.Fatal("the run left no artifact")
	}
	server = site.serve() // the first one's peak may be that of compiling the loop
	b.ReportMetric(float64(len(server.call("GET", fmt.Sprintf("%s/artifacts/%s", path, artifact[1]), nil)))/1e6, "artifact-MB")
	b.ReportMetric(mebibytes(b, fmt.Sprint(worker.Process.Pid, "/status"), "VmHWM"), "worker-peak-MiB")
	b.ReportMetric(mebibytes(b, fmt.Sprint(server.Process.Pid, "/status"), "VmHWM"), "server-peak-MiB")
}

func readProc(b *testing.B, file string) string {
	text, err := os.ReadFile("/proc/" + file)
	check(b, err)
	return string(text)
}

// mebibytes reads a line such as "VmRSS: 1024 kB".
func mebibytes(b *testing.B, file, field string) (size float64) {
	_, rest, _ := strings.Cut(readProc(b, file), "\n"+field+":")
	_, err := fmt.Sscan(rest, &size)
	check(b, err)
	return size / 1024
}
