// Which binary runs, and with what. A workspace's settings have no say in any of it.

import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, isAbsolute } from 'node:path';
import * as vscode from 'vscode';
import type { Executable } from 'vscode-languageclient/node';

export const PROVIDERS = {
  anthropic: { key: 'ANTHROPIC_API_KEY', url: 'ANTHROPIC_BASE_URL', setting: 'anthropicBaseUrl' },
  openai: { key: 'OPENAI_API_KEY', url: 'OPENAI_BASE_URL', setting: 'openaiBaseUrl' },
} as const;

/** Providers whose address the extension has no setting for. */
export const OTHER_KEYS = {
  gemini: 'GEMINI_API_KEY',
  openrouter: 'OPENROUTER_API_KEY',
  deepseek: 'DEEPSEEK_API_KEY',
  bedrock: 'AWS_BEARER_TOKEN_BEDROCK',
  azure: 'AZURE_OPENAI_API_KEY',
} as const;

const BUNDLED = process.platform === 'win32' ? 'bin/tandem.exe' : 'bin/tandem';

interface LaunchSettings {
  serverPath: string;
  model: string;
  anthropicBaseUrl: string;
  openaiBaseUrl: string;
  settings: Record<string, unknown>;
}

/** The scope `machine` would also hide the local user's settings from a remote window. */
export function userSetting<Name extends keyof LaunchSettings>(name: Name) {
  const values = vscode.workspace.getConfiguration('tandem').inspect<LaunchSettings[Name]>(name);
  return values?.globalValue === '' ? undefined : values?.globalValue;
}

export function affectsLaunch(change: vscode.ConfigurationChangeEvent): boolean {
  const names = ['serverPath', 'model', 'anthropicBaseUrl', 'openaiBaseUrl', 'settings'];
  return names.some((name) => change.affectsConfiguration(`tandem.${name}`));
}

export async function executable(context: vscode.ExtensionContext): Promise<Executable> {
  const folder = vscode.workspace.workspaceFolders?.find(({ uri }) => uri.scheme === 'file');
  if (!folder) throw new Error('Open a folder for the agent to work in.');
  const env = { ...process.env };
  for (const { key, url, setting } of Object.values(PROVIDERS)) {
    const address = userSetting(setting);
    // The environment's key is for the environment's address.
    env[key] = (await context.secrets.get(key)) ?? (address ? undefined : env[key]);
    env[url] = address ?? env[url];
  }
  for (const key of Object.values(OTHER_KEYS))
    env[key] = (await context.secrets.get(key)) ?? env[key];
  return { command: binary(context), args: ['lsp'], options: { cwd: folder.uri.fsPath, env } };
}

export function initializationOptions(): Record<string, unknown> {
  const model = userSetting('model');
  return { ...userSetting('settings'), ...(model && { model }) };
}

function binary(context: vscode.ExtensionContext): string {
  const chosen = userSetting('serverPath')?.replace(/^~(?=\/)/, homedir());
  if (chosen === undefined) return context.asAbsolutePath(BUNDLED);
  if (chosen === basename(chosen)) return chosen;
  // A relative path would start from the project, which could then supply the binary.
  if (!isAbsolute(chosen)) throw new Error('tandem.serverPath must be an absolute path.');
  if (!existsSync(chosen)) throw new Error(`tandem.serverPath names ${chosen}, which is missing.`);
  return chosen;
}
