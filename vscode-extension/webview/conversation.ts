// Folds events into what the transcript shows. An entry that has not changed keeps its identity, so
// that it is not rendered again.

import type { Event, EventOf } from '../src/protocol';
import { spoken } from './markup';

/** Characters of a running command's output that are kept. */
const LIVE_OUTPUT = 20_000;

export interface ToolCall extends Omit<EventOf<'toolStarted'>, 'type'> {
  kind: 'tool';
  live: string;
  /** The turn is done and the call is not: its agent has moved to the background. */
  outlastsTurn?: boolean;
  end?: EventOf<'toolEnded'>;
}

export type Entry =
  | ToolCall
  | { kind: 'user'; text: string; attached: string[] }
  | { kind: 'text' | 'thinking'; text: string; isFinal: boolean }
  | { kind: 'notice'; level: EventOf<'notice'>['level']; text: string };

export interface Conversation {
  /** Differs after the view is cleared. */
  generation: number;
  entries: Entry[];
  /** For a screen reader, which hears a reply once, when it is whole. */
  announced: string;
  /** The first entry of the last turn that was seen to start. */
  turnStart: number;
  held: EventOf<'held'>[];
  todos: EventOf<'todos'>['todos'];
}

export function cleared(generation: number): Conversation {
  return { generation, entries: [], announced: '', turnStart: Infinity, held: [], todos: [] };
}

export function fold(before: Conversation, events: Event[]): Conversation {
  const now = { ...before, entries: [...before.entries] };
  for (const event of events) apply(now, event);
  return now;
}

/** Announces the last notice, or the last reply with the notices after it. */
export function announce(before: Conversation, what: 'reply' | 'notice'): Conversation {
  const { entries } = before;
  const start = what === 'notice' ? -1 : entries.findLastIndex(({ kind }) => kind !== 'notice');
  const words = (entry: Entry) => {
    if (entry.kind === 'text') return spoken(entry.text);
    return entry.kind === 'notice' ? entry.text : [];
  };
  return { ...before, announced: entries.slice(start).flatMap(words).join('\n') };
}

function apply(now: Conversation, event: Event): void {
  const { entries } = now;
  switch (event.type) {
    case 'conversation':
      Object.assign(now, cleared(now.generation + 1));
      break;
    case 'user':
      now.announced = '';
      release(now, event.text);
      entries.push({ kind: 'user', text: event.text, attached: event.attached });
      break;
    case 'turnStarted':
      now.turnStart = entries.length;
      break;
    case 'held':
      now.held = [...now.held, event];
      break;
    case 'taken':
    case 'unsent':
      release(now, event.text);
      break;
    case 'text':
    case 'thinking': {
      const last = entries.at(-1);
      if (last?.kind === event.type && !last.isFinal) {
        entries[entries.length - 1] = { ...last, text: last.text + event.delta };
      } else {
        entries.push({ kind: event.type, text: event.delta, isFinal: false });
      }
      break;
    }
    case 'replyEnded':
      endReply(entries, event.kept);
      break;
    case 'toolStarted':
      entries.push({ kind: 'tool', id: event.id, name: event.name, title: event.title, live: '' });
      break;
    case 'toolOutput':
      updateCall(entries, event.id, (call) => ({
        live: (call.live + event.delta).slice(-LIVE_OUTPUT),
      }));
      break;
    case 'toolEnded':
      updateCall(entries, event.id, () => ({ end: event }));
      break;
    case 'todos':
      now.todos = event.todos;
      break;
    case 'notice':
      entries.push({ kind: 'notice', level: event.level, text: event.text });
      break;
    case 'turnEnded':
      endReply(entries, true);
      if (event.reason === 'done') {
        entries.forEach((entry, index) => {
          if (entry.kind === 'tool' && !entry.end && index >= now.turnStart)
            entries[index] = { ...entry, outlastsTurn: true };
        });
      } else if (event.reason === 'cancelled') {
        entries.push({ kind: 'notice', level: 'info', text: 'Cancelled.' });
      } else {
        const level = event.reason === 'stopped' ? 'warning' : 'error';
        entries.push({ kind: 'notice', level, text: event.message ?? event.reason });
      }
      break;
    default:
  }
}

function release(now: Conversation, text: string): void {
  const first = now.held.find((held) => held.text === text);
  now.held = now.held.filter((held) => held !== first);
}

function endReply(entries: Entry[], kept: boolean): void {
  for (let index = entries.length - 1; index >= 0; index--) {
    const entry = entries[index];
    if (entry?.kind !== 'text' && entry?.kind !== 'thinking') continue;
    if (entry.isFinal) return;
    entries.splice(index, 1, ...(kept ? [{ ...entry, isFinal: true }] : []));
  }
}

function updateCall(
  entries: Entry[],
  id: string,
  update: (call: ToolCall) => Partial<ToolCall>,
): void {
  const index = entries.findLastIndex((entry) => entry.kind === 'tool' && entry.id === id);
  const call = entries[index];
  if (call?.kind === 'tool') entries[index] = { ...call, ...update(call) };
}
