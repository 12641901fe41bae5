// `lookup.js MODULE FUNCTION ARGUMENT REPEATS` prints nanoseconds: for importing the module and
// making one call or, if there are repeats, the median of those.

const [module = '', name = '', argument, repeats] = process.argv.slice(2)

/**
 * @param {() => unknown} lookUp
 * @returns {Promise<number>}
 */
async function time(lookUp) {
  const start = process.hrtime.bigint()
  const found = await lookUp()
  const taken = Number(process.hrtime.bigint() - start)
  if (![found].flat()[0]) throw new Error(`${name} found nothing`)
  return taken
}

const first = await time(async () => (await import(module))[name](argument))
const lookUp = (await import(module))[name]
const later = []
while (later.length < Number(repeats)) later.push(await time(() => lookUp(argument)))
console.log(later.sort((one, other) => one - other)[later.length >> 1] ?? first)

export {}
