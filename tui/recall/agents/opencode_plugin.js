// Written by `recall setup opencode`, which also updates and removes it. Changes here are lost.
// It runs recall's hook with the events that other agents send, and passes the replies on.
import { execFile } from "node:child_process";

const WIRING = {};

// Whatever goes wrong, OpenCode goes on without the reply.
function ask(name, event) {
  return new Promise((resolve) => {
    const [program, ...words] = WIRING.command;
    const timeout = WIRING.seconds[name] * 1000;
    const options = { timeout, killSignal: "SIGKILL", windowsHide: true };
    const hook = execFile(program, words, options, (_, output) => resolve(output));
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify({ hook_event_name: name, ...event }));
  })
    .then((output) => JSON.parse(output).hookSpecificOutput.additionalContext || "")
    .catch(() => "");
}

const quietly = (handler) => (input, output) => handler(input, output).catch(() => {});

export const Recall = async ({ directory }) => {
  const briefs = new Map(); // promises, by session
  const parents = new Map(); // of the sessions that began in this process; a subagent's has one

  async function run(name, session, fields) {
    if (!(name in WIRING.seconds)) return "";
    const parent = parents.get(session);
    const who = parent ? { session_id: parent, agent_id: session } : { session_id: session };
    return ask(name, { ...who, cwd: directory, ...fields });
  }
  const start = (session, source) => briefs.set(session, run("SessionStart", session, { source }));

  return {
    event: quietly(async ({ event: { type, properties } }) => {
      if (type === "session.created") parents.set(properties.info.id, properties.info.parentID);
      if (type === "session.compacted" && briefs.has(properties.sessionID)) {
        start(properties.sessionID, "compact");
      }
    }),

    "chat.message": quietly(async ({ sessionID }, { message, parts }) => {
      if (parents.get(sessionID)) return; // nobody typed a subagent's task
      if (!briefs.has(sessionID)) start(sessionID, parents.has(sessionID) ? "startup" : "resume");
      await briefs.get(sessionID); // first, so that no reminder repeats it
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const prompt = typed.map((part) => part.text).join("\n");
      const text = prompt && (await run("UserPromptSubmit", sessionID, { prompt }));
      const id = `${parts.at(-1).id}r`; // parts are ordered by their ids
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    }),

    // In the system prompt the brief stands once, however often a conversation is resumed.
    "experimental.chat.system.transform": quietly(async ({ sessionID }, { system }) => {
      const brief = await briefs.get(sessionID);
      // There may be a second copy of this file, for the project.
      if (brief && !system.some((text) => text.includes(brief))) system.push(brief);
    }),

    "tool.execute.after": quietly(async ({ tool, sessionID, args }, result) => {
      if (tool !== "read") return;
      const fields = { tool_name: "Read", tool_input: { file_path: args.filePath } };
      const text = await run("PostToolUse", sessionID, fields);
      if (text) result.output += `\n\n${text}`;
    }),
  };
};
