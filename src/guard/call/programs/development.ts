import { JAVASCRIPT } from './interpreters.ts';
import {
  LASTING_ACCESS,
  onNames,
  type ProgramProfile,
  type Programs,
  READ_ONLY,
  ROUTINE,
  RUN,
  SETUP,
  WRAPPER,
} from './profile.ts';

/** Django's way to drop all of an app's tables. */
export const UNDOES_MIGRATIONS = /(?:^| )migrate (?:-\S+ )*\w+ zero(?: |$)/;

const TASKS: ProgramProfile = { ...ROUTINE, operands: 'task' };
const DROP_DATABASE: ProgramProfile = { effect: 'delete', requestWords: 'database db schema' };
const INSTALL: ProgramProfile = { effect: 'install', requestWords: 'install' };
/** An install goes to the machine's own folders, unless its prefix is in the project or temporary. */
const installs = (words: string): RegExp =>
  new RegExp(
    String.raw`^(?!.*(?:DESTDIR=|prefix[ =])(?:\/tmp\/|\.\/|\w)(?!\S*\.\.))(?:.* )?(?:${words})(?: |$)`,
    'i',
  );

const TOOL: ProgramProfile = { ...ROUTINE, flags: { '--output-file --outfile --outDir --out-dir': 'write' } };

/** Tools that projects commonly depend on, so that `npx NAME` is taken for the project's own copy. */
export const DEVELOPMENT_TOOLS: Programs = {
  [`tsc tsgo vue-tsc svelte-check eslint prettier biome @biomejs/biome oxlint stylelint markdownlint markdownlint-cli
    markdownlint-cli2 cspell knip depcheck madge commitlint lint-staged jest vitest mocha ava tap c8 nyc karma jasmine
    playwright @playwright/test cypress vite webpack rollup esbuild tsup swc babel parcel postcss tailwindcss sass next
    nuxt nuxi astro svelte-kit remix react-scripts react-native expo storybook typedoc nodemon nest ts-jest tsd xo
    standard pyright
    pytest py.test tox nox ruff black isort flake8 pylint mypy ty bandit yapf autopep8 pyflakes pycodestyle codespell
    sphinx-build yamllint`]: TOOL,
  'pre-commit husky lefthook': {
    ...TOOL,
    subcommands: {
      uninstall: onNames('change', 'uninstall hook hooks'),
      'init install add': onNames('change', 'hook hooks husky lefthook precommit'),
    },
  },
  rimraf: { effect: 'delete', operands: 'path', isRecursive: true },
  'cross-env': WRAPPER,
  'tsx ts-node vite-node': { ...JAVASCRIPT, subcommands: { watch: JAVASCRIPT } },
  'turbo nx lerna ng gulp grunt changeset mkdocs': TASKS,
  coverage: {
    ...ROUTINE,
    subcommands: {
      run: { first: 'script', language: 'python', flags: { '-m': 'module', '--source': 'ignored' } },
    },
  },
  prisma: {
    ...ROUTINE,
    when: [
      [/\bmigrate reset|--force-reset|--accept-data-loss/, DROP_DATABASE],
      [/\bdb execute/, { stdin: 'sql', flags: { '--file': 'sql-file' } }],
    ],
  },
  'drizzle-kit knex sequelize sequelize-cli typeorm alembic': {
    ...ROUTINE,
    when: [[/\b(?:drop|downgrade base|undo:all|rollback --all)\b|push.* --force/, DROP_DATABASE]],
  },
};

export const BUILD_TOOLS: Programs = {
  'make gmake': {
    ...TASKS,
    runsScript: 'makefile',
    flags: { '-C --directory': 'folder', '-f --file --makefile': 'detail', '--eval': 'command' },
    when: [
      [installs('install|uninstall'), INSTALL],
      ['-n --dry-run', { ...READ_ONLY, operands: 'ignored', runsScript: undefined }],
    ],
  },
  'just task rake invoke mage mix sbt lein ant fastlane bazel bazelisk buck2': TASKS,
  ninja: { ...TASKS, when: [[installs('install'), INSTALL]] },
  flyway: {
    ...RUN,
    operands: 'task',
    subcommands: {
      'info validate': READ_ONLY,
      'clean undo': { ...DROP_DATABASE, requestWords: 'database db schema flyway' },
    },
  },
  // The agent that it starts takes its prompt for the user's words, so it could be told to do anything.
  'claude codex gemini copilot opencode cursor-agent': {
    effect: 'deploy',
    operands: 'content',
    requestWords: 'claude codex gemini copilot opencode cursor',
    subcommands: {
      'mcp plugin extensions': {
        ...RUN,
        subcommands: { 'list get': READ_ONLY, 'add add-* install link': LASTING_ACCESS },
      },
    },
  },
  'gradle gradlew mvn mvnw': {
    ...TASKS,
    flags: { '-x --tests -pl -P -D': 'ignored' },
    when: [[/\bpublishToMavenLocal$/, { operands: 'ignored' }]],
  },
  mise: {
    ...TASKS,
    subcommands: {
      'exec x': {
        ...ROUTINE,
        first: 'argv',
        when: [[/^\w+ \S+@\S+ -- /, { first: 'ignored', operands: 'argv' }]],
      },
      'activate env': SETUP,
    },
  },
  'cc c++ gcc g++ clang clang++ nvcc hipcc rustc swiftc gfortran ld as': {
    ...ROUTINE,
    flags: { '-o': 'write', '-wrapper': 'command' },
    syntax: 'long',
  },
  cmake: {
    ...ROUTINE,
    when: [
      [installs('--install|(?:--target|-t) install'), INSTALL],
      [/^-E /, { first: 'unknown-program' }],
      [/^-E (?:rm|remove)/, { effect: 'delete', first: 'ignored', operands: 'path', isRecursive: true }],
    ],
  },
  [`ctest meson configure autoreconf autoconf automake pkg-config ar ranlib strip clang-format clang-tidy cppcheck gcov lcov
    gofmt goimports gofumpt golangci-lint staticcheck govulncheck gotestsum mockgen rustfmt javac kotlinc ktlint msbuild
    swift swiftlint swiftformat xcodebuild xcodegen rspec rubocop standardrb brakeman phpunit pest phpstan psalm phpcs
    phpcbf php-cs-fixer pint shellcheck shfmt hadolint actionlint tflint protoc buf zig ghc cabal stack dune doxygen hugo
    jekyll latexmk pdflatex uvicorn gunicorn tensorboard bats`]: ROUTINE,
  xcrun: {
    ...ROUTINE,
    subcommands: { simctl: { ...ROUTINE, subcommands: { 'erase delete': onNames('delete', 'simulator') } } },
  },
  'rails artisan console django-admin manage.py flask': {
    ...TASKS,
    flags: { '-c --command --execute': 'code' },
    language: 'other',
    when: [[UNDOES_MIGRATIONS, DROP_DATABASE]],
    subcommands: {
      'generate g make:* test destroy d': ROUTINE,
      'runner r': { effect: 'run', first: 'code', language: 'other' },
      'flush reset_db': DROP_DATABASE,
    },
  },
};
