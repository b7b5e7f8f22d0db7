// Takes a new user from no key to a model. Keys go to SecretStorage, and addresses to user settings.

import * as vscode from 'vscode';
import { PROVIDERS, userSetting } from '../server/launch';
import { askFor, type Parts } from './parts';

const title = 'Set API Key';

interface Choice {
  variable: string;
  /** The models that the key is for. */
  models: RegExp;
  /** User settings to change. `undefined` removes one. */
  settings: { openaiBaseUrl?: string; model?: string };
}

const OPTIONS = [
  { label: 'Anthropic', choose: anthropic },
  { label: 'OpenAI', choose: openai },
  {
    label: 'Another server',
    description: 'Any Chat Completions server, local or hosted',
    choose: anotherServer,
  },
];

export async function setApiKey({ context, server, session, chat }: Parts): Promise<void> {
  const placeHolder = 'Who serves the model?';
  const picked = await vscode.window.showQuickPick(OPTIONS, { title, placeHolder });
  const choice = await picked?.choose();
  if (!choice) return;
  const { variable, models } = choice;
  const isOthers = (model?: string | null) => Boolean(model && !models.test(model));
  const settings = {
    ...(isOthers(userSetting('model')) && { model: undefined }),
    ...choice.settings,
  };
  const needsModel = isOthers(session.status?.model) || 'model' in settings;
  const prompt = `Kept in VS Code's secret storage. Leave it empty for no key.`;
  const key = (
    await vscode.window.showInputBox({ title, prompt, password: true, ignoreFocusOut: true })
  )?.trim();
  if (key === undefined) return;

  await server.restart(async () => {
    // The old key goes first and the new one last, so that neither can meet the other's address.
    await context.secrets.delete(variable);
    for (const [name, value] of Object.entries(settings)) {
      await vscode.workspace
        .getConfiguration('tandem')
        .update(name, value, vscode.ConfigurationTarget.Global);
    }
    if (key) await context.secrets.store(variable, key);
  });
  await chat.reveal();
  // The conversation that was resumed has a model of its own.
  if (settings.model) await server.execute('tandem.prompt', `/model ${settings.model}`);
  else if (needsModel) await vscode.commands.executeCommand('tandem.action.changeModel');
}

function anthropic(): Choice {
  return { variable: PROVIDERS.anthropic.key, models: /^anthropic\//, settings: {} };
}

/** Undoes `anotherServer`, which would otherwise be sent OpenAI's key. */
function openai(): Choice {
  const settings = userSetting('openaiBaseUrl')
    ? { openaiBaseUrl: undefined, model: undefined }
    : {};
  return { variable: PROVIDERS.openai.key, models: /^(openai|chat)\//, settings };
}

async function anotherServer(): Promise<Choice | undefined> {
  const address = await vscode.window.showInputBox({
    title: 'Server Address',
    placeHolder: 'http://127.0.0.1:8080/v1',
    value: userSetting('openaiBaseUrl'),
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^https?:\/\/\S+$/.test(text.trim()) ? undefined : 'Start with http:// or https://',
  });
  const model = address && (await askFor('Model', 'The name that the server gives it'));
  if (!address || !model) return undefined;
  const settings = { openaiBaseUrl: address.trim(), model: `chat/${model.trim()}` };
  return { variable: PROVIDERS.openai.key, models: /^chat\//, settings };
}
