import { Result } from "./bridge";
import { Json } from "./json";
import { artifactPut, artifactRead, eventEmit, inputNext, instructionsFind, runContext, runFinish, schemaValidate } from "./wire";
import { Call, Instructions, Page, Run, Verdict } from "./wire";

/** Describes the job that the loop was started for. */
export function context(): Run {
  return runContext().unwrap();
}

/** Completes the run with a text and perhaps a structured value. It returns only if the host refuses them. */
export function finish(text: string, value: Json | null = null): Result<Json> {
  return runFinish({ text, value });
}

/** Adds an event of the loop's own to the journal. */
export function emit(name: string, value: Json): Result<Json> {
  return eventEmit({ name, value });
}

/** Takes the oldest unread message from a person, or "". To wait with nobody there suspends the run. */
export function nextInput(wait: bool): Result<string> {
  return inputNext({ wait }).map<string>((reply) => reply.text);
}

/** Checks JSON text against a JSON Schema. The error is for a schema that cannot be used. */
export function validate(schema: Json, text: string): Result<Verdict> {
  return schemaValidate({ schema, text });
}

/** Is `validate` for an answer whose JSON may be fenced or amid prose. */
export function extract(schema: Json, text: string): Result<Verdict> {
  return schemaValidate({ schema, text, extract: true });
}

/** Stores text, and returns an artifact://ID that tools can read. */
export function putArtifact(text: string): Result<string> {
  return artifactPut({ text }).map<string>((reply) => reply.artifact);
}

/** Returns about `limit` bytes from `offset`. A limit of 0 is the host's default. */
export function readArtifact(artifact: string, offset: i32 = 0, limit: i32 = 0): Result<Page> {
  return artifactRead({ artifact, offset, limit });
}

/** Returns the rules of the folders above a path, outermost first, but for the files in `skip`. */
export function instructionsAt(path: string, skip: string[] = []): Result<Instructions[]> {
  return instructionsFind({ path, skip }).map<Instructions[]>((reply) => reply.instructions);
}

/** Is `instructionsAt` for the path or cwd of an unanswered call. */
export function instructionsFor(call: Call, skip: string[] = []): Result<Instructions[]> {
  return instructionsFind({ call: call.id, skip }).map<Instructions[]>((reply) => reply.instructions);
}
