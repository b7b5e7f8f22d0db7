// Reports on each Perl or R file that gets a tab. Its manifest names only Perl.

const vscode = require('vscode');

exports.activate = () => {
  const found = vscode.languages.createDiagnosticCollection();
  const finding = new vscode.Diagnostic(new vscode.Range(0, 0, 0, 5), 'The checker objects.');
  vscode.window.tabGroups.onDidChangeTabs(({ opened }) => {
    for (const { input } of opened) {
      if (/\.(pl|r)$/.test(input?.uri?.path)) found.set(input.uri, [finding]);
    }
  });
};
