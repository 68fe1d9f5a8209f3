package quickstart

import (
	"os"
	"runtime"
	"runtime/metrics"
	"testing"
)

func TestACollectionRestoresTheUsualSetting(t *testing.T) {
	if os.Getenv("GOGC") != "" {
		t.Skip("GOGC is set")
	}
	percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for range 10_000 { // the cleanup runs on a goroutine of its own
		runtime.GC()
		if metrics.Read(percent); percent[0].Value.Uint64() == 100 {
			return
		}
	}
	t.Errorf("GOGC is still %d", percent[0].Value.Uint64())
}
