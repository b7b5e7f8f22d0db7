// Configures vscode-languageclient for one run of the server.

import * as vscode from 'vscode';
import * as lsp from 'vscode-languageclient/node';
import { showError } from '../errors';
import { PROTOCOL } from '../protocol';
import { initializationOptions } from './launch';
import { isTrusted } from './trust';

export interface ClientHooks {
  log: vscode.LogOutputChannel;
  middleware: lsp.Middleware;
  /** Resolves when every document notification so far is on the wire. */
  flushed(): Promise<void>;
  closed(): void;
}

const plugin: lsp.StaticFeature = {
  fillClientCapabilities(capabilities) {
    capabilities.experimental = { tandem: { protocol: PROTOCOL, trusted: isTrusted() } };
    // The status bar item shows the turn already.
    capabilities.window = { ...capabilities.window, workDoneProgress: false };
  },
  initialize: () => undefined,
  getState: () => ({ kind: 'static' }),
  clear: () => undefined,
};

/** Leaves it to its owner to tell the person, who would otherwise hear of one failure thrice. */
class QuietClient extends lsp.LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export function createClient(executable: lsp.Executable, hooks: ClientHooks): lsp.LanguageClient {
  const skip = () => Promise.resolve();
  const client: lsp.LanguageClient = new QuietClient('tandem', 'Tandem', executable, {
    documentSelector: [{ scheme: 'file' }],
    diagnosticCollectionName: 'tandem',
    initializationOptions: initializationOptions(),
    outputChannel: hooks.log,
    revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
    initializationFailedHandler: () => false,
    errorHandler: {
      error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
      closed: () => {
        hooks.closed();
        return { action: lsp.CloseAction.DoNotRestart, handled: true };
      },
    },
    middleware: {
      ...hooks.middleware,
      // bridge/documents sends these, for the files that the person has open.
      didOpen: skip,
      didChange: skip,
      didSave: skip,
      didClose: skip,
      // The commands of code actions, whose errors are meant for the person.
      executeCommand: async (command, args) => {
        await hooks.flushed();
        const params = { command, arguments: args };
        await client.sendRequest(lsp.ExecuteCommandRequest.type, params).catch(showError);
      },
    },
  });
  client.registerFeature(plugin);
  return client;
}
