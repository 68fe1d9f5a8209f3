// Types for tools and answers, from any library that follows https://standardschema.dev.

import type { Schema } from "./rssrun.ts";

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Verdict<Value> = { readonly value: Value; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** A schema of zod, ArkType, Valibot or another library that follows Standard Schema. */
export interface StandardSchema<Value = unknown> {
  readonly "~standard": {
    readonly vendor: string;
    readonly validate: (value: unknown) => Verdict<Value> | Promise<Verdict<Value>>;
    readonly types?: { readonly output: Value } | undefined;
    readonly jsonSchema?: { readonly input: (options: { readonly target: "draft-2020-12" }) => object };
  };
}

/** The type of what passes a schema. For a plain JSON Schema it is `Otherwise`. */
export type Infer<S, Otherwise = unknown> = S extends StandardSchema
  ? NonNullable<S["~standard"]["types"]>["output"]
  : Otherwise;

/** Pairs a schema with the JSON Schema that the model is shown, for a library that gives none itself, such as zod 3. */
export function withJsonSchema<S extends StandardSchema>(schema: S, json: object): StandardSchema<Infer<S>> {
  const { vendor } = schema["~standard"];
  const validate = (value: unknown) => schema["~standard"].validate(value) as Verdict<Infer<S>>;
  return { "~standard": { vendor, validate, jsonSchema: { input: () => json } } };
}

function standardOf(schema: Schema): StandardSchema["~standard"] | undefined {
  return (schema as Partial<StandardSchema>)["~standard"];
}

/** Returns the JSON Schema of what the model must write. */
export function jsonSchemaOf(schema: Schema): Schema {
  const standard = standardOf(schema);
  if (!standard) return schema;
  if (!standard.jsonSchema) {
    throw new TypeError(
      `this ${standard.vendor} schema gives no JSON Schema to show the model: use a version that does, such as zod 4.2, or wrap it in withJsonSchema(schema, json)`,
    );
  }
  return withPlainPatterns({ ...standard.jsonSchema.input({ target: "draft-2020-12" }), $schema: undefined });
}

/** What the host's regular expressions lack: lookaround, backreferences, and escapes of Unicode. */
const fancyPattern = /\(\?<?[=!]|\\[1-9kupP]/;

/** Moves each pattern that the host cannot check into a description, and so leaves it to the schema's library. */
export function withPlainPatterns(schema: Schema): Schema {
  return JSON.parse(JSON.stringify(schema), (_key, part) => {
    if (typeof part?.pattern !== "string" || !fancyPattern.test(part.pattern)) return part;
    const { pattern, description = "", ...rest } = part;
    return { ...rest, description: `${description} It must match /${pattern}/.`.trim() };
  });
}

/** Applies a library's own checks, defaults and transforms to a value that has met the JSON Schema. */
export async function refine(schema: Schema, value: unknown): Promise<{ value?: unknown; problem?: string }> {
  const verdict = (await standardOf(schema)?.validate(value)) ?? { value };
  return verdict.issues ? { problem: verdict.issues.map(describe).join("; ") || "it is not valid" } : { value: verdict.value };
}

function describe({ path = [], message }: Issue): string {
  const place = Array.from(path, (step) => String(typeof step === "object" ? step.key : step)).join(".");
  return place ? `${place}: ${message}` : message;
}
