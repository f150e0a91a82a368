// OpenCode has no command hooks, so this plugin passes its events to `memgraph hook`.
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";

const PROGRAM = ["memgraph"];
const ONLY_OUR_BLOCK = /^\s*<!-- memgraph:begin.*<!-- memgraph:end -->\s*$/s;

export const Memgraph = async ({ directory }) => {
  const briefs = new Map();

  // Whatever goes wrong, the session goes on.
  const hook = (event, session, fields = {}) =>
    new Promise((resolve) => {
      const words = [...PROGRAM.slice(1), "hook", event, "--client", "opencode"];
      const options = { cwd: directory, timeout: 30_000, windowsHide: true };
      const child = execFile(PROGRAM[0], words, options, (_error, output) => {
        try {
          resolve(JSON.parse(output).additionalContext ?? "");
        } catch {
          resolve("");
        }
      });
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify({ session_id: session, cwd: directory, ...fields }));
    });

  // The system prompt is made anew for each request, so the brief is kept.
  const brief = (session, source = "startup") => {
    if (!briefs.has(session)) briefs.set(session, hook("SessionStart", session, { source }));
    return briefs.get(session);
  };

  return {
    // OpenCode reads CLAUDE.md only where there is no AGENTS.md, and `memgraph init` may have made one.
    config: async (config) => {
      const agents = await readFile(join(directory, "AGENTS.md"), "utf8").catch(() => "");
      if (ONLY_OUR_BLOCK.test(agents)) config.instructions = [...(config.instructions ?? []), "CLAUDE.md"];
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      const text = sessionID && (await brief(sessionID));
      if (text) output.system.push(text);
    },
    "chat.message": async ({ sessionID }, output) => {
      await brief(sessionID);
      const parts = output.parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = parts.map((part) => part.text).join("\n");
      const text = prompt && (await hook("UserPromptSubmit", sessionID, { prompt }));
      if (text) output.parts.push({ ...parts[0], id: `${parts[0].id}m`, text, synthetic: true });
    },
    "tool.execute.after": async (input, output) => {
      const text = await hook("PostToolUse", input.sessionID, {
        tool_name: input.tool,
        tool_input: input.args,
        tool_response: output.output ?? output.content,
        exit_code: output.metadata?.exit,
      });
      if (text && typeof output.output === "string") output.output += `\n\n${text}`;
      else if (text) output.content?.push({ type: "text", text });
    },
    event: async ({ event }) => {
      const session = event.properties?.sessionID;
      if (event.type === "session.idle") await hook("Stop", session);
      if (event.type === "session.compacted") {
        briefs.delete(session);
        await brief(session, "compact");
      }
    },
  };
};
