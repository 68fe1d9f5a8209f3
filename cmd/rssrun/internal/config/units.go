package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/pelletier/go-toml/v2/unstable"
)

// A Size is a number of bytes, written with or without a unit.
type Size int64

// Set implements pflag.Value.
func (s *Size) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes > math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 4096, 32KiB or 1GB", text)
	}
	*s = Size(bytes)
	return nil
}

// String is exact, so that Set gives the same size back.
func (s Size) String() string {
	switch {
	case s != 0 && s%(1<<20) == 0:
		return fmt.Sprintf("%dMiB", s>>20)
	case s != 0 && s%(1<<10) == 0:
		return fmt.Sprintf("%dKiB", s>>10)
	default:
		return fmt.Sprintf("%d", int64(s))
	}
}

// Type implements pflag.Value.
func (Size) Type() string { return "size" }

// UnmarshalText reads a size in config.toml.
func (s *Size) UnmarshalText(text []byte) error { return locate(text, s.Set(string(text))) }

// A Duration is written with a unit. It is a struct so that TOML does not take
// a bare number for nanoseconds.
type Duration struct{ time.Duration }

// Day is the unit "d", which package time lacks.
const Day = 24 * time.Hour

// Set implements pflag.Value.
func (d *Duration) Set(text string) error {
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseFloat(number, 64); err == nil && math.Abs(days) < float64(math.MaxInt64/Day) {
			d.Duration = time.Duration(days * float64(Day))
			return nil
		}
	}
	parsed, err := time.ParseDuration(text)
	if err != nil {
		return fmt.Errorf(`%q is not a time with a unit, such as "90s", "10m", "2h" or "7d"`, text)
	}
	d.Duration = parsed
	return nil
}

// String gives zero as "0", which pflag leaves out of the help.
func (d Duration) String() string {
	switch {
	case d.Duration == 0:
		return "0"
	case d.Duration%Day == 0:
		return fmt.Sprintf("%dd", d.Duration/Day)
	default:
		return d.Duration.String()
	}
}

// Type implements pflag.Value.
func (Duration) Type() string { return "time" }

// UnmarshalText reads a duration in config.toml.
func (d *Duration) UnmarshalText(text []byte) error { return locate(text, d.Set(string(text))) }

// A Switch is on or off.
type Switch struct{ On bool }

// Set implements pflag.Value.
func (s *Switch) Set(text string) error {
	on, known := map[string]bool{"on": true, "true": true, "off": false, "false": false}[text]
	if !known {
		return fmt.Errorf(`%q is not "on" or "off"`, text)
	}
	s.On = on
	return nil
}

func (s Switch) String() string {
	if s.On {
		return "on"
	}
	return "off"
}

// Type implements pflag.Value.
func (Switch) Type() string { return "on|off" }

// UnmarshalText reads a switch in config.toml.
func (s *Switch) UnmarshalText(text []byte) error { return locate(text, s.Set(string(text))) }

// locate has the TOML decoder give an error its line and key, which by itself it does only for a quoted value.
func locate(value []byte, err error) error {
	if err == nil {
		return nil
	}
	return unstable.NewParserError(value, "%v", err)
}

// A Temperature is sent only if it is given, since zero is a choice too.
type Temperature struct {
	Given bool
	Value float64
}

// Set implements pflag.Value. "default" leaves the choice to the server.
func (t *Temperature) Set(text string) error {
	if text == "" || text == "default" {
		*t = Temperature{}
		return nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !isAmount(value) {
		return fmt.Errorf(`%q is not a temperature such as 0 or 0.7, nor "default"`, text)
	}
	*t = Temperature{true, value}
	return nil
}

func (t Temperature) orNil() *float64 {
	if !t.Given {
		return nil
	}
	return &t.Value
}

func (t Temperature) String() string {
	if !t.Given {
		return ""
	}
	return strconv.FormatFloat(t.Value, 'g', -1, 64)
}

// Type implements pflag.Value.
func (Temperature) Type() string { return "number" }

// UnmarshalText reads a temperature in config.toml.
func (t *Temperature) UnmarshalText(text []byte) error { return locate(text, t.Set(string(text))) }
