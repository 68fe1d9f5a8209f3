package server

import (
	"strings"
	"time"
	_ "time/tzdata" // for machines that have no zone files

	"github.com/robfig/cron/v3"
)

const (
	maxCronBytes = 512
	allHours     = 1<<24 - 1
)

// A timetable is a cron expression in a time zone.
type timetable struct {
	spec *cron.SpecSchedule // of times on the wall, written as UTC
	zone *time.Location
}

func parseTimetable(expression, zoneName string) (timetable, error) {
	zone, err := time.LoadLocation(zoneName)
	if err != nil || zoneName == "Local" || zoneName == "localtime" {
		return timetable{}, invalid(`time_zone %.80q is not known; give one such as "Europe/Paris" or "UTC"`, zoneName)
	}
	const form = `cron has five fields, for the minute, hour, day, month and weekday, such as "30 9 * * mon-fri"`
	if len(expression) > maxCronBytes || strings.Contains(expression, "=") { // the parser would take a zone from TZ=
		return timetable{}, invalid(form)
	}
	parsed, err := cron.ParseStandard(strings.TrimSpace(expression))
	if err != nil {
		return timetable{}, invalid("%s: %.200s", form, err.Error())
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return timetable{}, invalid(form)
	}
	spec.Location = time.UTC
	return timetable{spec, zone}, nil
}

// next returns the first firing after a time, or zero if there is none in five years. The parser's own answer would
// lose a time that the clocks skip, and give twice one that they repeat. Here the first fires at the jump, and the
// second once. A timetable for every hour just goes by the clock as it stands.
func (t timetable) next(after time.Time) time.Time {
	for within := after.In(t.zone); ; { // each stretch with one offset
		start, end := within.ZoneBounds()
		if !end.IsZero() && !end.After(within) { // as ZoneBounds has it on the last day of a leap year
			end = within.Add(24 * time.Hour)
		}
		eve := start.Add(-time.Second)
		passed := latest(after, eve).UTC().Add(offsetAt(within))
		if t.spec.Hour&allHours != allHours && !start.IsZero() {
			if shown := eve.UTC().Add(offsetAt(eve)); after.Before(start) || shown.After(passed) {
				passed = shown
			}
		}
		wall := t.spec.Next(passed)
		if wall.IsZero() {
			return wall
		}
		if at := latest(wall.Add(-offsetAt(within)), start); end.IsZero() || at.Before(end) {
			return at.UTC()
		}
		within = end
	}
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
