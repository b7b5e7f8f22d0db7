// Takes a new user from no key to a model. Keys go to SecretStorage, and addresses to user settings.

import * as vscode from 'vscode';
import { PROVIDERS } from '../server/launch';
import { askFor, type Parts } from './parts';

const OPTIONS = [
  { label: 'Anthropic', provider: PROVIDERS.anthropic, isOwnServer: false },
  { label: 'OpenAI', provider: PROVIDERS.openai, isOwnServer: false },
  {
    label: 'Another server',
    description: 'Any Chat Completions server, local or hosted',
    provider: PROVIDERS.openai,
    isOwnServer: true,
  },
];

export async function setApiKey({ context, server, chat }: Parts): Promise<void> {
  const title = 'Set API Key';
  const picked = await vscode.window.showQuickPick(OPTIONS, {
    title,
    placeHolder: 'Who serves the model?',
  });
  if (!picked) return;
  const { provider, isOwnServer } = picked;

  const settings: Record<string, string> = {};
  if (isOwnServer) {
    const address = await askFor('Server Address', 'http://127.0.0.1:8080/v1');
    const model = address && (await askFor('Model', 'The name that the server gives it'));
    if (!address || !model) return;
    settings[provider.setting] = address.trim();
    settings.model = `chat/${model.trim()}`;
  }
  const prompt = `Kept in VS Code's secret storage. Leave it empty for no key.`;
  const key = await vscode.window.showInputBox({
    title,
    prompt,
    password: true,
    ignoreFocusOut: true,
  });
  if (key === undefined) return;

  await server.restart(async () => {
    if (key.trim()) await context.secrets.store(provider.key, key.trim());
    else await context.secrets.delete(provider.key);
    for (const [name, value] of Object.entries(settings)) {
      await vscode.workspace
        .getConfiguration('tandem')
        .update(name, value, vscode.ConfigurationTarget.Global);
    }
  });
  await chat.reveal();
}
