// A folder of src/ imports only from the rows below its own in import-rules.json, and only through the other folder's
// index. The stages inside src/guard follow the same rule.
import { readFileSync } from 'node:fs';
import { cruise } from 'dependency-cruiser';

const { rows, guardRows = [] } = JSON.parse(readFileSync('scripts/import-rules.json', 'utf8'));

/** Each folder's path with its row. A subfolder comes before its parent, so the first match is the nearest. */
const foldersOf = (parent, table) =>
  table
    .flatMap((names, row) => names.map((name) => ({ path: `${parent}/${name}/`, row })))
    .sort((a, b) => b.path.length - a.path.length);
const FOLDERS = foldersOf('src', rows);
const STAGES = foldersOf('src/guard', guardRows);
const folderOf = (file, folders) => folders.find(({ path }) => file.startsWith(path));

const WITHOUT_IO = ['src/guard/', 'src/util/', 'src/util/secrets/'];
const GUARD_MAY_IMPORT = WITHOUT_IO;
const NODE_MODULES_WITHOUT_IO = /^(node:)?(crypto|path)$/;

function layerProblem(from, to, folders) {
  const [importer, imported] = [folderOf(from, folders), folderOf(to, folders)];
  if (!imported || importer === imported) return undefined;
  if (importer && importer.row >= imported.row) return `${imported.path} is not below ${importer.path}`;
  if (to !== `${imported.path}index.ts`) return `import it from ${imported.path}index.ts`;
}

function problemOf(from, { resolved: to, circular, coreModule }) {
  const [importer, imported] = [folderOf(from, FOLDERS)?.path, folderOf(to, FOLDERS)?.path];
  if (coreModule && WITHOUT_IO.includes(importer) && !NODE_MODULES_WITHOUT_IO.test(to))
    return `${importer} does no input or output`;
  if (importer === 'src/guard/' && imported && !GUARD_MAY_IMPORT.includes(imported))
    return `the guard imports only ${GUARD_MAY_IMPORT.join(', ')}`;
  if (from.startsWith('src/audit/') && imported === 'src/bench/') return 'the audit never imports the bench';
  const problem = layerProblem(from, to, importer === imported ? STAGES : FOLDERS);
  return problem ?? (circular ? 'this import is part of a cycle' : undefined);
}

const { output } = await cruise(['src', 'web'], {
  validate: true,
  // Cycles are looked for only if a rule asks.
  ruleSet: { forbidden: [{ name: 'no-cycle', from: {}, to: { circular: true } }] },
  exclude: '\\.test\\.ts$',
  doNotFollow: 'node_modules',
  tsPreCompilationDeps: true,
});
const modules = output.modules.filter(({ source }) => /^(src|web)\//.test(source));
const problems = modules.flatMap(({ source, dependencies }) => {
  if (source.startsWith('src/') && !folderOf(source, FOLDERS))
    return `${source}: its folder has no row in scripts/import-rules.json`;
  return dependencies.flatMap((dependency) => {
    const problem = problemOf(source, dependency);
    return problem ? `${source} -> ${dependency.resolved}: ${problem}` : [];
  });
});
if (modules.length === 0) problems.push('No module was checked.');

console.log(problems.join('\n') || `The import rules hold for ${modules.length} modules.`);
process.exitCode = problems.length > 0 ? 1 : 0;
