package server

import (
	"testing"
	"time"
)

func TestATimetableFollowsDaylightSaving(t *testing.T) {
	for _, c := range []struct {
		cron, zone string
		times      []string // each follows the one before
	}{
		{"30 2 * * *", "America/New_York", []string{"2027-03-13T02:30-05:00", "2027-03-14T03:00-04:00", "2027-03-15T02:30-04:00"}},
		{"0,30 2,3 * * *", "America/New_York", []string{"2027-03-14T01:00-05:00", "2027-03-14T03:00-04:00", "2027-03-14T03:30-04:00"}},
		{"30 1 * * *", "America/New_York", []string{"2027-11-06T01:30-04:00", "2027-11-07T01:30-04:00", "2027-11-08T01:30-05:00"}},
		{"30 1 * * *", "America/New_York", []string{"2027-11-07T01:10-05:00", "2027-11-08T01:30-05:00"}},
		{"30 * * * *", "America/New_York", []string{"2027-11-07T00:30-04:00", "2027-11-07T01:30-04:00", "2027-11-07T01:30-05:00", "2027-11-07T02:30-05:00"}},
		{"30 * * * *", "America/New_York", []string{"2027-03-14T01:30-05:00", "2027-03-14T03:30-04:00"}},
		{"@daily", "America/Santiago", []string{"2027-09-04T00:00-04:00", "2027-09-05T01:00-03:00", "2027-09-06T00:00-03:00"}},
		{"15 2 * * *", "Australia/Lord_Howe", []string{"2027-10-02T02:15+10:30", "2027-10-03T02:30+11:00", "2027-10-04T02:15+11:00"}},
		{"0 12 * * *", "Europe/Paris", []string{"2040-12-30T12:00+01:00", "2040-12-31T12:00+01:00", "2041-01-01T12:00+01:00"}},
		{"0 0 29 2 *", "Europe/Paris", []string{"2028-02-29T00:00+01:00", "2032-02-29T00:00+01:00"}},
		{"0 9 * * mon-fri", "UTC", []string{"2027-01-01T09:00Z", "2027-01-04T09:00Z"}},
	} {
		times := must(parseTimetable(c.cron, c.zone))
		at := func(i int) time.Time { return must(time.Parse("2006-01-02T15:04Z07:00", c.times[i])) }
		for i := 1; i < len(c.times); i++ {
			if got := times.next(at(i - 1)); !got.Equal(at(i)) {
				t.Errorf("%q in %s after %s: got %s, want %s", c.cron, c.zone, c.times[i-1], got.In(times.zone), c.times[i])
			}
		}
	}
}
