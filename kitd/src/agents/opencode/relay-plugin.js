// @ts-check
// Written by `kitctl relay init`, and removed by `kitctl relay uninstall --user`.
import { spawnSync } from "node:child_process"

const KITCTL = "kitctl"
const PARTS_KEPT = 200

/**
 * @typedef {object} Session
 * @property {string} [subagent] Its agent's name, if another session started it.
 * @property {string} [relay] What the session-start hook printed.
 * @property {string} [request] What the prompt hook printed.
 * @property {boolean} [isOneShot] It was started with no one to answer questions.
 * @property {boolean} [isInTurn]
 * @property {object} [error]
 * @property {Set<string>} replies The ids of this turn's assistant messages.
 * @property {Map<string, any>} parts This turn's commands and texts.
 */

/** @param {{ directory: string }} plugin */
export const KitRelay = async ({ directory }) => {
  /** @type {Map<string, Session>} */
  const sessions = new Map()

  /** @type {(id: string) => Session} */
  const sessionOf = (id) => {
    const session = sessions.get(id) ?? { replies: new Set(), parts: new Map() }
    sessions.set(id, session)
    return session
  }

  /**
   * Synchronous, because `opencode run` exits without waiting for a plugin's promises.
   * @type {(event: string, id: string, fields?: object) => string}
   */
  const hook = (event, id, fields) => {
    const one_shot = process.argv.includes("run") || sessionOf(id).isOneShot
    const payload = { session_id: id, cwd: directory, one_shot, ...fields }
    try {
      const input = JSON.stringify(payload)
      const { stdout } = spawnSync(KITCTL, ["hook", "opencode", event], {
        input,
        encoding: "utf8",
        env: process.env,
        timeout: 10_000,
        windowsHide: true,
      })
      return stdout?.trim() ?? ""
    } catch {
      return ""
    }
  }

  /** @type {(event: string, id: string, error?: object) => void} */
  const passAlong = (event, id, error) => {
    const parts = [...sessionOf(id).parts.values()]
    hook(event, id, { messages: [{ info: { role: "assistant", error }, parts }] })
  }

  /** @param {any} part */
  const notePart = ({ id, sessionID, messageID, type, text, synthetic, tool, callID, state }) => {
    const { parts, replies, subagent } = sessionOf(sessionID)
    if (type === "text" && replies.has(messageID)) {
      parts.set(id, { type, text, synthetic })
    } else if (type === "tool" && state?.input?.command && !subagent) {
      const isNews = state.status !== parts.get(id)?.state.status
      const { status, input, metadata } = state
      const kept = { status, input: { command: input.command }, metadata: { exit: metadata?.exit } }
      parts.set(id, { type, tool, callID, state: kept })
      // If opencode is killed, there is no transcript to catch up from.
      if (isNews && status === "completed") passAlong("Progress", sessionID)
    }
    if (parts.size > PARTS_KEPT) parts.delete([...parts.keys()][0])
  }

  /** @param {string} id */
  const endTurn = (id) => {
    const session = sessionOf(id)
    if (session.subagent) {
      const last = [...session.parts.values()].at(-1)?.text
      const stop_reason = session.error && "error"
      hook("SubagentStop", id, { agent_type: session.subagent, last_assistant_message: last, stop_reason })
    } else if (session.isInTurn) {
      passAlong("Stop", id, session.error)
    }
    Object.assign(session, { isInTurn: false, error: undefined, replies: new Set(), parts: new Map() })
  }

  return {
    /** @param {{ event: { type: string, properties: any } }} input */
    event: async ({ event: { type, properties } }) => {
      const { sessionID, info, part, status, error } = properties ?? {}
      if (type === "session.created") {
        const subagent = info.parentID && (info.agent ?? "subagent")
        /** @type {{ permission: string, action: string }[]} */
        const rules = Array.isArray(info.permission) ? info.permission : []
        const isOneShot = rules.some((rule) => rule.permission === "question" && rule.action === "deny")
        Object.assign(sessionOf(info.id), { subagent, isOneShot })
      } else if (type === "session.deleted") {
        sessions.delete(info.id)
      } else if (type === "message.updated" && info.role === "assistant") {
        sessionOf(info.sessionID).replies.add(info.id)
      } else if (type === "message.part.updated") {
        notePart(part)
      } else if (type === "session.status" && status.type === "retry") {
        // A quota error can be retried for hours, and the user leaves long before.
        const data = { message: status.message }
        if (!sessionOf(sessionID).subagent) passAlong("Progress", sessionID, { data })
      } else if (type === "session.error" && sessionID) {
        const { message, statusCode } = error?.data ?? {}
        sessionOf(sessionID).error = { data: { message, statusCode } }
      } else if (type === "session.idle") {
        endTurn(sessionID)
      }
    },

    /** @param {{ sessionID: string }} input */
    "chat.message": async ({ sessionID }) => {
      const session = sessionOf(sessionID)
      if (session.subagent) return
      // A resumed session has lost the system prompt that held the relay, so it starts afresh too.
      session.relay ??= hook("SessionStart", sessionID)
      session.request = hook("UserPromptSubmit", sessionID)
      session.isInTurn = true
    },

    /** @type {(input: { sessionID?: string }, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const session = sessions.get(sessionID ?? "")
      const added = [session?.relay, session?.request].filter(Boolean)
      // Some providers refuse a second system message.
      if (added.length > 0) system[0] = [system[0], ...added].filter(Boolean).join("\n\n")
    },
  }
}
