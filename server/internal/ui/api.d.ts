// What the server sends, as far as the page reads it. Only the type check uses this file.
declare namespace Api {
  type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
  type Need = "approval" | "staff" | "credential" | "result";

  interface Caller {
    id: string; name?: string; email?: string; admin: boolean; may_edit: boolean; max_body: number;
    sees: { reasoning: boolean; prompts: boolean; results: boolean };
  }

  interface Button { label: string; reply?: string; url?: string }
  interface Menu { title?: string; text?: string; buttons?: Button[]; multiple?: boolean }
  interface Part { text?: string; media_type?: string; name?: string; url?: string; data?: string; blob?: string; size?: number; menu?: Menu }
  interface Call { id: string; name: string; arguments: Json; bound?: Record<string, string>; problem?: string }
  /** Its text says why a person must decide. */
  interface Wait extends Call { needs: Need; text?: string }
  interface Usage { model?: string; input: number; output: number; cache_read?: number }
  /** A delta has no seq and no time. */
  interface Event {
    seq: number; time: string; type: string; path?: string; role?: string; agent?: string; call_id?: string; name?: string;
    text?: string; parts?: Part[]; reasoning?: string; calls?: Call[]; error?: boolean; takes?: number[]; status?: string;
    chosen_by?: "examples" | "model";
    needs?: Need; outcome?: string; state?: Record<string, string>; switches?: Record<string, boolean>; usage?: Usage; approve?: boolean;
    _troupe?: { by?: string; finish?: string; lasting?: boolean };
  }
  interface Progress extends Event {
    artifact: Record<string, Json> | null; agenda: { title: string; resource: number }[] | null; remaining?: number; ended: boolean;
    topic?: string; fields: string[]; missing?: string[]; turns: number;
  }

  interface Conversation { id: string; agent: string; owner?: string; title?: string; status: string; seq: number; updated: string }
  interface Switch { name: string; description?: string; on: boolean }
  interface Waiting extends Conversation { waiting: Wait[]; taken_over_by?: string }
  interface Standing extends Waiting { state: Record<string, string> | null; active_agent: string; utilities: Switch[] }
  interface Listing<T> { conversations: T[]; next?: string }

  interface AgentInfo { id: string; name: string; type: string; description?: string; file?: string; model?: string; members?: string[]; access?: string }
  interface Agent extends AgentInfo { utilities: string[]; speaks_first: boolean }
  interface Agents { agents: Agent[]; default?: string }
  interface Use extends Switch { inherited?: string; conditional: boolean; unknown?: boolean }
  interface Definition extends AgentInfo {
    instruction: string; own_model?: string; version: string; merge_utilities: boolean; editable: boolean; utilities: Use[]; problems: Problem[];
  }
  interface Edit {
    instruction?: string; description?: string; model?: string; merge_utilities?: boolean; utilities?: Record<string, "on" | "off" | "removed">;
  }
  interface Prompt { sections: { source: string; text: string }[]; tools: Tool[] }
  interface Artifacts {
    fields: string[];
    artifacts: { conversation: string; updated: string; ended: boolean; artifact: Record<string, Json> | null; missing?: string[] }[];
  }

  interface Problem { severity: string; file: string; line: number; message: string }
  interface Schema {
    type?: string | string[]; description?: string; enum?: Json[]; default?: Json; properties?: Record<string, Schema>; required?: string[];
    anyOf?: Schema[]; oneOf?: Schema[]; allOf?: Schema[]; $ref?: string; $defs?: Record<string, Schema>; definitions?: Record<string, Schema>;
  }
  interface Tool { name: string; description: string; parameters: Schema | null; read_only?: boolean; approval?: Need }
  interface Utility { name: string; description?: string; file?: string; access?: string[]; tools: Tool[]; discovers?: boolean; error?: string }
  interface Trial { text: string; error: boolean; parts?: Part[]; state?: Record<string, string> }
}
