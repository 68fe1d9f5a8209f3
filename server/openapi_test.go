package server

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

type documentedResponse struct {
	Ref         string `json:"$ref"`
	Description string
	Headers     map[string]any
	Content     map[string]struct{ Schema *jsonschema.Schema }
}

type apiDocument struct {
	Paths map[string]map[string]struct {
		Responses map[string]documentedResponse
	}
	Components struct {
		Schemas   map[string]*jsonschema.Schema
		Responses map[string]documentedResponse
	}
}

var document = sync.OnceValue(func() (doc apiDocument) {
	must(0, json.Unmarshal([]byte(strings.ReplaceAll(string(openAPI), "#/components/schemas/", "#/$defs/")), &doc))
	return doc
})

func documentedRoutes() (routes []string) {
	for path, methods := range document().Paths {
		for method := range methods {
			routes = append(routes, strings.ToUpper(method)+" "+path)
		}
	}
	return slices.Sorted(slices.Values(routes))
}

func checkDocumented(t *testing.T, got response) {
	t.Helper()
	mux := http.NewServeMux()
	for _, route := range documentedRoutes() {
		mux.Handle(route, http.NotFoundHandler())
	}
	_, route := mux.Handler(got.Request)
	method, path, known := strings.Cut(route, " ")
	promised := document().Paths[path][strings.ToLower(method)].Responses[strconv.Itoa(got.StatusCode)]
	if !known {
		promised.Ref = "NotFound" // for the shape of any error
	}
	if promised.Ref != "" {
		promised = document().Components.Responses[strings.TrimPrefix(promised.Ref, "#/components/responses/")]
	}
	kind, _, _ := strings.Cut(got.Header.Get("Content-Type"), ";")
	content, ok := promised.Content[kind]
	if !ok && (got.StatusCode != http.StatusNoContent || promised.Description == "") {
		t.Errorf("%s: %d with %s is not documented", route, got.StatusCode, kind)
	}
	for name := range promised.Headers {
		if got.Header.Get(name) == "" {
			t.Errorf("%s: %d has no %s", route, got.StatusCode, name)
		}
	}
	if ok && kind == "application/json" {
		schema := *content.Schema
		schema.Defs = document().Components.Schemas
		var body any
		must(0, json.Unmarshal([]byte(got.body), &body))
		if err := must(schema.Resolve(nil)).Validate(body); err != nil {
			t.Errorf("%s: %s: %v", route, got.body, err)
		}
	}
}

func TestTheDocumentHasJustTheRoutesAndFields(t *testing.T) {
	served := append(slices.Collect(maps.Keys(new(Server).routes())), "GET /healthz", "GET /readyz")
	if slices.Sort(served); !slices.Equal(served, documentedRoutes()) {
		t.Errorf("served %q, documented %q", served, documentedRoutes())
	}
	for name, shape := range map[string]any{"Submission": submission{}, "Run": runView{}, "Delivery": deliveryView{}, "Schedule": schedule{}, "ScheduleChange": scheduleChange{}, "Firing": firing{}} {
		var fields []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(shape)) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
				fields = append(fields, key)
			}
		}
		documented := slices.Sorted(maps.Keys(document().Components.Schemas[name].Properties))
		if slices.Sort(fields); !slices.Equal(fields, documented) {
			t.Errorf("%s has %q, documented %q", name, fields, documented)
		}
	}
}
