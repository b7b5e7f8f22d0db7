// A scripted model on loopback. It speaks Anthropic Messages, and answers Chat Completions with a greeting.

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';

export const KEY = 'scripted-key';

/** Text, thinking, a tool call, or a pause until the promise resolves. */
export type Block =
  string | { thinking: string } | { tool: string; input: object } | Promise<unknown>;

interface Request {
  model: string;
  messages: unknown[];
}

export function call(tool: string, input: object): Block {
  return { tool, input };
}

export function read(file_path: string): Block {
  return call('Read', { file_path });
}

export function edit(file_path: string, old_string: string, new_string: string): Block {
  return call('Edit', { file_path, old_string, new_string });
}

export function gate(): [Promise<void>, () => void] {
  let open: () => void = () => undefined;
  return [new Promise((resolve) => (open = resolve)), open];
}

export class Model {
  /** What each request added to the conversation: every string in its last message. */
  heard: string[] = [];
  /** Every string in the last request's messages. */
  conversation = '';
  replies: Block[][] = [];
  /** The pause after each word. */
  wordMs = 0;
  /** The path and the key of each Chat Completions request. */
  readonly greeted: string[] = [];
  /** The replies for each subagent, by its prompt. */
  private readonly agents = new Map<string, Block[][]>();
  /** What the requests of subagents added to their conversations. */
  readonly agentsHeard: string[] = [];
  /** The key of each Gemini request. */
  readonly geminiKeys: unknown[] = [];
  /** Whether to answer as an Ollama with no models. */
  hasOllama = false;
  private calls = 0;
  private readonly server = createServer((request, response) => {
    if (this.hasOllama && request.url === '/api/tags') response.end('{"models":[]}');
    else if (request.method !== 'POST') response.writeHead(404).end();
    else if (request.url?.endsWith('/chat/completions')) void this.greet(request, response);
    else if (request.url?.includes('enerateContent')) {
      this.geminiKeys.push(request.headers['x-goog-api-key']);
      response
        .writeHead(400)
        .end(JSON.stringify({ error: { message: 'Gemini is not scripted.' } }));
    } else void this.answer(request, response);
  });

  async start(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  stop(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  script(...replies: Block[][]): void {
    this.replies.push(...replies);
  }

  agent(prompt: string, ...replies: Block[][]): void {
    this.agents.set(prompt, replies);
  }

  private async greet(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { model } = (await json(request)) as Request;
    this.greeted.push([request.url, request.headers.authorization].join(' '));
    const content = `Greeting ${this.greeted.length} from ${model}.`;
    const chunk = { choices: [{ index: 0, delta: { content }, finish_reason: 'stop' }] };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { messages } = (await json(request)) as Request;
    const opening = strings(messages[0]);
    const [, own] = [...this.agents].find(([prompt]) => opening.includes(prompt)) ?? [];
    (own ? this.agentsHeard : this.heard).push(strings(messages.at(-1)));
    if (!own) this.conversation = strings(messages);
    const hasKey = request.headers['x-api-key'] === KEY;
    const blocks = hasKey ? (own ?? this.replies).shift() : undefined;
    if (!blocks) {
      const error = {
        type: 'invalid_request_error',
        message: hasKey ? 'No reply is scripted.' : 'Wrong key.',
      };
      response.writeHead(400).end(JSON.stringify({ type: 'error', error }));
      return;
    }

    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const send = (type: string, data: object) =>
      response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
    const usage = { input_tokens: 6000 + (this.conversation.length >> 2), output_tokens: 100 };
    send('message_start', { message: { role: 'assistant', content: [], usage } });
    let index = 0;
    for (const block of blocks) {
      if (block instanceof Promise) {
        await block;
        continue;
      }
      const [start, ...deltas] = this.encode(block);
      send('content_block_start', { index, content_block: start });
      for (const delta of deltas) {
        send('content_block_delta', { index, delta });
        if (this.wordMs > 0) await delay(this.wordMs);
      }
      send('content_block_stop', { index: index++ });
    }
    const hasCall = blocks.some((block) => typeof block === 'object' && 'tool' in block);
    send('message_delta', {
      delta: { stop_reason: hasCall ? 'tool_use' : 'end_turn' },
      usage,
    });
    send('message_stop', {});
    response.end();
  }

  private encode(block: Exclude<Block, Promise<unknown>>): object[] {
    if (typeof block === 'string') {
      const words = block.split(/(?<= )/);
      return [{ type: 'text', text: '' }, ...words.map((text) => ({ type: 'text_delta', text }))];
    }
    if ('thinking' in block) {
      return [
        { type: 'thinking', thinking: '', signature: '' },
        { type: 'thinking_delta', ...block },
        { type: 'signature_delta', signature: 'scripted' },
      ];
    }
    return [
      { type: 'tool_use', id: `toolu_${this.calls++}`, name: block.tool, input: {} },
      { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
    ];
  }
}

function strings(value: unknown): string {
  if (typeof value === 'string') return value;
  return typeof value === 'object' && value ? Object.values(value).map(strings).join('\n') : '';
}
