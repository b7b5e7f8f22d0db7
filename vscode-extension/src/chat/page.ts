import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';

/** The chat shows untrusted text, so its page can run one script and reach no address. */
export function page(webview: vscode.Webview, folder: vscode.Uri): string {
  const nonce = randomUUID();
  const asset = (name: string) =>
    webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
  const policy = [
    "default-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src 'nonce-${nonce}'`,
    'font-src data:',
    'img-src data:',
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="stylesheet" nonce="${nonce}" href="${asset('chat.css')}">
    <title>Agent chat</title>
  </head>
  <body>
    <div id="chat"></div>
    <script nonce="${nonce}" src="${asset('chat.js')}"></script>
  </body>
</html>`;
}
