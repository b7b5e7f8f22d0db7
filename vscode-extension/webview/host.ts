// The webview's only way out.

import { useLayoutEffect, useRef } from 'preact/hooks';
import type { ChatAction, FromChat, ToChat } from '../src/chat/messages';

declare function acquireVsCodeApi(): {
  postMessage(message: FromChat): void;
  getState(): { draft: string } | undefined;
  setState(state: { draft: string }): void;
};

const host = acquireVsCodeApi();

export function send(message: FromChat): void {
  host.postMessage(message);
}

export function act(action: ChatAction): () => void {
  return () => send({ type: 'action', action });
}

/** The unsent prompt outlives a window reload. */
export const storedDraft = {
  read: () => host.getState()?.draft ?? '',
  write: (draft: string) => host.setState({ draft }),
};

/** Adds text to the prompt, as the extension can. */
export function draft(text: string): void {
  window.dispatchEvent(new MessageEvent<ToChat>('message', { data: { type: 'draft', text } }));
}

export function useMessages(receive: (message: ToChat) => void): void {
  const latest = useRef(receive);
  latest.current = receive;
  useLayoutEffect(() => {
    const listen = ({ data }: MessageEvent<ToChat>) => latest.current(data);
    window.addEventListener('message', listen);
    return () => window.removeEventListener('message', listen);
  }, []);
}
