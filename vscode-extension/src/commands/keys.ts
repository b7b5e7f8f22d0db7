// Takes a new user from no key to a model. Keys go to SecretStorage, and addresses to user settings.

import * as vscode from 'vscode';
import { OTHER_KEYS, PROVIDERS, userSetting } from '../server/launch';
import { askFor, type Parts } from './parts';

const title = 'Set API Key';

interface Choice {
  /** Absent if the provider takes no key. */
  variable?: string;
  /** The models that the key is for. */
  models: RegExp;
  /** User settings to change. `undefined` removes one. */
  settings: { openaiBaseUrl?: string; model?: string };
}

const OPTIONS = [
  { label: 'Anthropic', choose: anthropic },
  { label: 'OpenAI', choose: openai },
  { label: 'Gemini', choose: () => hosted('gemini') },
  { label: 'OpenRouter', choose: () => hosted('openrouter') },
  { label: 'DeepSeek', choose: () => hosted('deepseek') },
  {
    label: 'Amazon Bedrock',
    description: 'Needs AWS_REGION',
    choose: () => named('bedrock', "The model's id", OTHER_KEYS.bedrock),
  },
  {
    label: 'Azure',
    description: 'Needs AZURE_OPENAI_ENDPOINT',
    choose: () => named('azure', "The deployment's name", OTHER_KEYS.azure),
  },
  {
    label: 'Vertex AI',
    description: 'No key. Needs GOOGLE_CLOUD_PROJECT and your Google sign-in',
    choose: () => named('vertex', "The model's id"),
  },
  {
    label: 'Ollama',
    description: 'No key',
    choose: () => named('ollama', 'Such as qwen3.5:9b. It is pulled if Ollama lacks it.'),
  },
  {
    label: 'llama.cpp',
    description: 'No key. Needs llama-server on PATH',
    choose: () => named('local', 'A GGUF file, or a Hugging Face repository'),
  },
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
  const key = variable ? await askForKey() : '';
  if (key === undefined) return;

  await server.restart(async () => {
    // The old key goes first and the new one last, so that neither can meet the other's address.
    if (variable) await context.secrets.delete(variable);
    for (const [name, value] of Object.entries(settings)) {
      await vscode.workspace
        .getConfiguration('tandem')
        .update(name, value, vscode.ConfigurationTarget.Global);
    }
    if (variable && key) await context.secrets.store(variable, key);
  });
  await chat.reveal();
  // The conversation that was resumed has a model of its own.
  if (settings.model) await server.execute('tandem.prompt', `/model ${settings.model}`);
  else if (needsModel) await vscode.commands.executeCommand('tandem.action.changeModel');
}

async function askForKey(): Promise<string | undefined> {
  const prompt = `Kept in VS Code's secret storage. Leave it empty for no key.`;
  const options = { title, prompt, password: true, ignoreFocusOut: true };
  return (await vscode.window.showInputBox(options))?.trim();
}

function hosted(provider: keyof typeof OTHER_KEYS): Choice {
  return { variable: OTHER_KEYS[provider], models: new RegExp(`^${provider}/`), settings: {} };
}

/** For a provider with no default model. */
async function named(
  provider: string,
  hint: string,
  variable?: string,
): Promise<Choice | undefined> {
  const id = await askFor('Model', hint);
  if (!id) return undefined;
  const settings = { model: `${provider}/${id.trim()}` };
  return { variable, models: new RegExp(`^${provider}/`), settings };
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
