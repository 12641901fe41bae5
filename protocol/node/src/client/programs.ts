// Finding `kitd` and `kitctl`.

import { builtin } from '../builtins.js'
import { type PlatformContext, variable } from '../context.js'
import { KitError } from '../errors.js'
import { absolute, pathDelimiter } from '../paths.js'
import { setting } from './endpoint.js'

const PLATFORM_PACKAGE = `kit-client-${process.platform}-${process.arch}`
const EXTENSION = process.platform === 'win32' ? '.exe' : ''

/** `KIT_DAEMON`, else the platform package, `PATH` or a usual install folder. */
export function findKitd(ctx: PlatformContext): string | undefined {
  const chosen = setting(ctx, 'KIT_DAEMON')
  if (!chosen) return search('kitd', ctx)
  return [absolute(ctx, chosen)].find(isExecutable)
}

export function requireKitd(ctx: PlatformContext): string {
  const kitd = findKitd(ctx)
  if (kitd) return kitd
  const chosen = setting(ctx, 'KIT_DAEMON')
  if (!chosen) throw notInstalled('kitd')
  const message = `KIT_DAEMON names ${chosen}, which is not a program`
  throw new KitError('DAEMON_MISSING', message, 'point it at kitd, or unset it')
}

/** The one beside `kitd` if there is one, since the two are then of one version. */
export function requireKitctl(kitd: string, ctx: PlatformContext): string {
  const beside = absolute(ctx, builtin('path').dirname(kitd), `kitctl${EXTENSION}`)
  const kitctl = isExecutable(beside) ? beside : search('kitctl', ctx)
  if (!kitctl) throw notInstalled('kitctl')
  return kitctl
}

function notInstalled(program: string): KitError {
  const hint =
    `install this package again with its optional dependencies, which bring ${PLATFORM_PACKAGE}; ` +
    `or in kit's source folder run \`cargo install --locked --path ${program}\`; ` +
    'or set KIT_DAEMON to the path of kitd'
  // In the message too, which is all that most tools print.
  return new KitError('DAEMON_MISSING', `${program} is not installed: ${hint}`, hint)
}

function search(program: string, ctx: PlatformContext): string | undefined {
  const { isAbsolute, sep } = builtin('path')
  for (const folder of folders(ctx)) {
    const file = folder + sep + program + EXTENSION
    if (isAbsolute(folder) && isExecutable(file)) return file
  }
  return undefined
}

function* folders(ctx: PlatformContext): Generator<string> {
  const { basename, dirname, sep } = builtin('path')
  // Node's own walk, written out because a miss through its resolver costs more than a lookup.
  // A bundler may have left no `import.meta`, and then there is no package to start from.
  const own =
    import.meta.filename ?? (import.meta.url && builtin('url').fileURLToPath(import.meta.url))
  for (let folder = dirname(own || '.'); folder !== dirname(folder); folder = dirname(folder)) {
    const modules = basename(folder) === 'node_modules' ? folder : `${folder}${sep}node_modules`
    // Above the outermost node_modules, as in /tmp, anybody could have put a program.
    if (modules.includes(`${sep}node_modules${sep}`) || modules === folder) {
      yield [modules, PLATFORM_PACKAGE, 'bin'].join(sep)
    }
  }
  for (const path of new Set([variable(ctx, 'PATH'), process.env.PATH])) {
    yield* path?.split(pathDelimiter(ctx)) ?? []
  }
  yield* [absolute(ctx, ctx.home, '.cargo/bin'), absolute(ctx, ctx.home, '.local/bin')]
  // On Windows these would be folders of the current drive, which any user may create.
  if (ctx.platform !== 'win32') yield* ['/opt/homebrew/bin', '/usr/local/bin', '/usr/bin']
}

function isExecutable(file: string): boolean {
  const { existsSync, statSync } = builtin('fs')
  const found = existsSync(file) && statSync(file, { throwIfNoEntry: false })
  return !!found && found.isFile() && (process.platform === 'win32' || (found.mode & 0o111) !== 0)
}
