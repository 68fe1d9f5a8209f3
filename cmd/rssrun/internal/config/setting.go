package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rssrun/rssrun/host"
)

// A setting is a field of [Options] or [Server]. Its tags declare all that is done with it:
//
//	toml    its key in config.toml, which with - for _ is also its flag
//	help    its flag's help, with the argument's name in braces; without this it has no flag
//	flag    its flag, if the key does not give it, and short its one-letter form
//	commas  that one use of the flag can give several values
//	path    that it holds paths, which may start with ~, and in config.toml are relative to that file
//	zero    what 0 means, for the error that a negative number gets
//	stored  the field of [host.Settings] in which a run keeps it
//	label   the label in which a run keeps it, if the host has no use for it
//	kept    that a continuation has the earlier run's value, not config.toml's, unless its flag is given
type setting struct {
	reflect.StructTag
	value reflect.Value
}

// settingsOf returns the fields of a struct that have a tag.
func settingsOf(pointer any, tag string) (settings []setting) {
	for field, value := range reflect.ValueOf(pointer).Elem().Fields() {
		if field.Tag.Get(tag) != "" {
			settings = append(settings, setting{field.Tag, value})
		}
	}
	return settings
}

func (s setting) flag() string {
	return cmp.Or(s.Get("flag"), strings.ReplaceAll(s.Get("toml"), "_", "-"))
}

func (s setting) pointer() any { return s.value.Addr().Interface() }

// number returns the value of a setting that is a count, an amount or a time, and otherwise 0.
func (s setting) number() float64 {
	switch value := s.value.Interface().(type) {
	case int:
		return float64(value)
	case float64:
		return value
	case Duration:
		return float64(value.Duration)
	}
	return 0
}

// assign converts a value to the type of its destination, and shares no list with it.
func assign(to, from reflect.Value) {
	if list, ok := from.Interface().([]string); ok {
		from = reflect.ValueOf(slices.Clone(list))
	}
	to.Set(from.Convert(to.Type()))
}

// mapPaths replaces each path in the settings of a struct.
func mapPaths(pointer any, change func(string) string) {
	for _, s := range settingsOf(pointer, "path") {
		switch paths := s.pointer().(type) {
		case *string:
			*paths = change(*paths)
		case *[]string:
			for i, path := range *paths {
				(*paths)[i] = change(path)
			}
		}
	}
}

func checkNotNegative(pointer any) error {
	for _, s := range settingsOf(pointer, "help") {
		if s.number() >= 0 {
			continue
		}
		if zero := s.Get("zero"); zero != "" {
			return fmt.Errorf("%s cannot be negative; 0 %s", s.flag(), zero)
		}
		return fmt.Errorf("%s cannot be negative", s.flag())
	}
	return nil
}

// storedIn returns the field that the stored tag names.
func (s setting) storedIn(settings *host.Settings) reflect.Value {
	field := reflect.ValueOf(settings).Elem()
	for name := range strings.SplitSeq(s.Get("stored"), ".") {
		field = field.FieldByName(name)
	}
	return field
}

// store writes the options over settings, and leaves what has no option.
func (o *Options) store(settings *host.Settings) {
	usual := host.Settings{Limits: host.DefaultLimits()}
	for _, s := range settingsOf(o, "stored") {
		field := s.storedIn(settings)
		limited := strings.HasPrefix(s.Get("stored"), "Limits.") && (!field.IsZero() || !s.storedIn(&usual).IsZero())
		value := s.value.Interface()
		switch typed := value.(type) {
		case Duration:
			value = typed.Duration
		case Switch:
			value = !typed.On // the host's field is Off
		case Temperature:
			value = typed.orNil()
		}
		if limited && s.value.IsZero() { // the host would take zero for the stored limit, or its default
			value = host.Unlimited
		}
		assign(field, reflect.ValueOf(value))
	}

	labels, usualLabels := map[string]string{}, settingsOf(new(defaults()), "label")
	maps.Copy(labels, settings.Labels)
	for i, s := range settingsOf(o, "label") {
		text := ""
		switch value := s.value.Interface().(type) {
		case string:
			text = value
		case []string:
			if len(value) > 0 {
				encoded, _ := json.Marshal(value) // strings cannot fail
				text = string(encoded)
			}
		case Duration:
			if !s.value.Equal(usualLabels[i].value) {
				text = value.String()
			}
		}
		labels[s.Get("label")] = text
	}
	settings.Labels = labels
}

// load undoes store. A label that is absent or unreadable leaves a time or a list as it was.
func (o *Options) load(settings *host.Settings) {
	for _, s := range settingsOf(o, "stored") {
		switch field := s.storedIn(settings); option := s.pointer().(type) {
		case *Duration:
			assign(reflect.ValueOf(&option.Duration).Elem(), field)
		case *Switch:
			option.On = !field.Bool()
		case *Temperature:
			if option.Given = !field.IsNil(); option.Given {
				option.Value = field.Elem().Float()
			}
		default:
			assign(s.value, field)
		}
		if s.number() < 0 { // host.Unlimited
			s.value.SetZero()
		}
	}
	for _, s := range settingsOf(o, "label") {
		switch text := settings.Labels[s.Get("label")]; option := s.pointer().(type) {
		case *string:
			*option = text
		case *[]string:
			_ = json.Unmarshal([]byte(text), option)
		case pflag.Value:
			_ = option.Set(text)
		}
	}
}

// SettingNames returns the flag of each field of [host.Settings] that has one, for [host.Options].
func SettingNames() map[string]string {
	names := map[string]string{}
	for _, s := range settingsOf(new(Options), "stored") {
		name := "--" + s.flag()
		if short := s.Get("short"); short != "" {
			name = "-" + short
		}
		if _, isSwitch := s.pointer().(*Switch); isSwitch {
			name += " off"
		}
		names[s.Get("stored")] = name
	}
	return names
}
