package schema

import (
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests. Try more with -rapid.seed=0.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// order is written as pydantic writes a schema.
const order = `{"type":"object","additionalProperties":false,"properties":{
	"count":{"type":"integer","minimum":1}, "skip":{"type":"integer","minimum":0}, "price":{"type":"number"},
	"rush":{"type":"boolean"}, "id":{"type":"string"}, "content":{"type":"string"}, "level":{"enum":[1,2]},
	"speed":{"type":"string","enum":["slow","fast"]}, "tags":{"type":"array","items":{"type":"string"},"minItems":1},
	"age":{"anyOf":[{"type":"integer"},{"type":"null"}]}, "note":{"type":["string","null"]},
	"item":{"anyOf":[{"$ref":"#/$defs/Item"},{"type":"null"}]}, "items":{"type":"array","items":{"$ref":"#/$defs/Item"}},
	"pair":{"type":"array","prefixItems":[{"type":"integer"},{"type":"boolean"}]},
	"stock":{"type":"object","additionalProperties":{"allOf":[{"type":"integer"}]}},
	"either":{"oneOf":[{"type":"object","properties":{"v":{"type":"integer"}}},{"type":"object","properties":{"v":{"type":"boolean"}}}]}},
	"$defs":{"Item":{"type":"object","required":["n"],"properties":{"n":{"type":"integer"},"part":{"$ref":"#/$defs/Item"}}}}}`

var meanings = map[string]string{
	`{"count":"2","price":" 1.50 ","rush":"False"}`:                `{"count":2,"price":1.50,"rush":false}`,
	`{"count":2.0,"skip":"1e3","price":2.0}`:                       `{"count":2,"price":2.0,"skip":1000}`,
	`{"count":"9007199254740993","skip":9007199254740993.0}`:       `{"count":9007199254740993,"skip":9007199254740993}`,
	`{"id":12345678901234567890123,"tags":[1.10,true]}`:            `{"id":"12345678901234567890123","tags":["1.10","true"]}`,
	`{"rush":1,"level":"2"}`:                                       `{"level":2,"rush":true}`,
	`{"tags":"[\"a\", 2]","item":"{\"n\":\"3\"}"}`:                 `{"item":{"n":3},"tags":["a","2"]}`,
	`{"tags":"a","id":["x"],"items":{"n":1}}`:                      `{"id":"x","items":[{"n":1}],"tags":["a"]}`,
	`{"items":["{\"n\":1}",{"n":2.0,"part":{"n":"3","part":""}}]}`: `{"items":[{"n":1},{"n":2,"part":{"n":3}}]}`,
	`{"pair":["1","true"],"stock":{"a":"1"}}`:                      `{"pair":[1,true],"stock":{"a":1}}`,
	`{"either":{"v":"7"}}`:                                         `{"either":{"v":7}}`,
	`"{\"count\":\"2\"}"`:                                          `{"count":2}`,
	`"\"{\\\"count\\\":2}\""`:                                      `{"count":2}`,
	`null`:                                                         `{}`,

	`{"count":null,"skip":"","rush":"None","tags":"null","speed":"undefined","id":null,"other":null}`: `{}`,
	`{"count":0,"skip":0,"tags":[],"item":{}}`:                                                        `{"skip":0}`,
	`{"count":"0","age":"null","item":""}`:                                                            `{"age":null}`,
	`{"count":"1","id":"null","content":"","note":"None","age":null,"tags":["<&>"]}`:                  `{"age":null,"content":"","count":1,"id":"null","note":"None","tags":["<&>"]}`,
	`{ "id": "{\"a\":1}", "price": 1.0, "content": "2" }`:                                             `{ "id": "{\"a\":1}", "price": 1.0, "content": "2" }`,
}

func compile(t testing.TB, text string) *Schema {
	schema, err := Compile([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestArgumentsAreTakenAsMeant(t *testing.T) {
	schema := compile(t, order)
	for sent, want := range meanings {
		if got, err := schema.Coerce(t.Context(), []byte(sent)); string(got) != want || err != nil {
			t.Errorf("%s: got %s, %v", sent, got, err)
		}
	}
}

func TestWhatHasNoPlainMeaningIsRefusedWithItsCause(t *testing.T) {
	schema := compile(t, order)
	for sent, want := range map[string]string{
		`{"count":"two"}`:           "'/count': got string, want integer",
		`{"count":"2.5"}`:           "'/count': got number, want integer",
		`{"count":"010"}`:           "'/count'",
		`{"count":"1,000"}`:         "'/count'",
		`{"count":"-1"}`:            "minimum",
		`{"count":true}`:            "'/count'",
		`{"count":"1e999999"}`:      "'/count'",
		`{"rush":"maybe"}`:          "'/rush'",
		`{"rush":2}`:                "'/rush'",
		`{"speed":"none"}`:          "'/speed'",
		`{"id":false}`:              "'/id'",
		`{"id":["a","b"]}`:          "'/id'",
		`{"id":{"a":1}}`:            "'/id'",
		`{"content":7}`:             "'/content'",
		`{"tags":"a, b"}`:           "'/tags'",
		`{"tags":["a",null]}`:       "'/tags/1'",
		`{"tags":"[\"a\""}`:         "tags came as a string that is not JSON",
		`{"item":{"n":null}}`:       "'/item/n'",
		`{"items":"[{\"m\":1}]"}`:   "missing property 'n'",
		`{"either":{"v":"1"}}`:      "more than one way",
		`{"other":"x","count":"1"}`: "'other' not allowed",
		`{"count":1`:                "is not JSON",
	} {
		if got, err := schema.Coerce(t.Context(), []byte(sent)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v", sent, got, err)
		}
	}
}

func TestCoercionEndsOnSchemasThatReferToThemselves(t *testing.T) {
	for _, text := range []string{
		`{"$ref":"#"}`,
		`{"type":"array","items":{"$ref":"#"}}`,
		`{"anyOf":[{"type":"array","items":{"$ref":"#"}},{"type":"array","items":{"$ref":"#"}}]}`,
	} {
		if got, err := compile(t, text).Coerce(t.Context(), []byte(`[1]`)); err == nil {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

// drawCall returns a schema, a value that meets it, and that value with some of its parts sent as strings.
func drawCall(t *rapid.T, depth int) (schema string, value, sent any) {
	switch kind := rapid.IntRange(0, 2+min(depth, 2)).Draw(t, "kind"); kind {
	case 0:
		value = rapid.SampledFrom([]string{"", "null", "None", "2", "true", "[1]", `"a"`, "<é>\n"}).Draw(t, "text")
		return `{"type":"string"}`, value, value
	case 1:
		schema, value = `{"type":"integer"}`, rapid.Int64().Draw(t, "number")
		sent = value
	case 2:
		schema, value = `{"type":"boolean"}`, rapid.Bool().Draw(t, "flag")
		sent = value
	case 3:
		inner, v, s := drawCall(t, depth-1)
		schema, value, sent = `{"type":"array","items":`+inner+`}`, []any{v, v}, []any{s, v}
	default:
		inner, v, s := drawCall(t, depth-1)
		schema = `{"type":"object","properties":{"a":` + inner + `,"b":{"type":"integer"}}}`
		value, sent = map[string]any{"a": v}, map[string]any{"a": s, "b": nil}
	}
	if rapid.Bool().Draw(t, "nullable") {
		schema = fmt.Sprintf(`{"anyOf":[%s,{"type":"null"}]}`, schema)
	}
	if rapid.Bool().Draw(t, "encoded") {
		text, _ := json.Marshal(sent)
		sent = string(text)
	}
	return schema, value, sent
}

func TestCoercionUndoesEncodingAndKeepsValidCalls(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		text, value, sent := drawCall(r, 4)
		schema := compile(t, text)
		valid, _ := json.MarshalIndent(value, "", " ")
		if got, err := schema.Coerce(t.Context(), valid); string(got) != string(valid) || err != nil {
			r.Fatalf("%s: %s became %s, %v", text, valid, got, err)
		}
		encoded, _ := json.Marshal(sent)
		coerced, err := schema.Coerce(t.Context(), encoded)
		got, _ := parse(coerced, maxValues)
		if want, _ := parse(valid, maxValues); err != nil || !reflect.DeepEqual(got, want) {
			r.Fatalf("%s: %s became %s, %v", text, encoded, coerced, err)
		}
	})
}

func FuzzCoercedArgumentsAreValidAndStable(f *testing.F) {
	for sent := range meanings {
		f.Add(sent)
	}
	schema := compile(f, order)
	f.Fuzz(func(t *testing.T, sent string) {
		meant, err := schema.Coerce(t.Context(), []byte(sent))
		if err != nil {
			if schema.Check(t.Context(), []byte(sent)) == nil {
				t.Fatalf("a valid call was refused: %v", err)
			}
			return
		}
		if again, _ := schema.Coerce(t.Context(), meant); string(again) != string(meant) || schema.Check(t.Context(), meant) != nil {
			t.Fatalf("got %s, and then %s", meant, again)
		}
	})
}
