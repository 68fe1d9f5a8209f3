import { Result } from "./bridge";
import { agentApply, agentSpawn, agentWait, ApplyReply, Child, Outcome } from "./wire";

/** Starts a child, and returns its name. */
export function spawn(child: Child): Result<string> {
  return agentSpawn(child).map<string>((reply) => reply.agent);
}

/** Waits for the named children, or else for all that have not been waited for. */
export function wait(agents: string[] | null = null): Result<Outcome[]> {
  return agentWait({ agents }).map<Outcome[]>((reply) => reply.results);
}

/** Brings in the changes of a child that had a draft, whole or not at all. */
export function apply(agent: string): Result<ApplyReply> {
  return agentApply({ agent });
}
