package admission

// A metered module counts down two added globals: fuel, as it works, and stack,
// as its calls nest. When either is negative it calls the host, which can stop
// it. Leaving native code also lets Go's scheduler and collector run.

// The added imports. Both are (i32) -> (i32).
const (
	HostModule = "rssrun_meter"
	// Refuel takes the stack that is left, and returns new fuel.
	Refuel = "refuel"
	// Grown takes the result of each memory.grow, and returns it.
	Grown = "grown"
)

// Fuel is what Refuel should return: about a millisecond of work.
const Fuel = 1 << 17

const (
	instructionsPerFuel = 32
	bulkShift           = 4   // a bulk instruction costs its length >> bulkShift
	callWeight          = 8   // a call counts as this many instructions
	smallLeaf           = 64  // instructions; such a function is paid for by its callers
	smallBody           = 256 // instructions; a larger function pays again as it returns

	// The stack is counted in estimated bytes, which makes an overflow the same on every machine.
	// It stays below the 50 MB at which wazero stops a guest by itself.
	stackSize     = 47 << 20
	frameOverhead = 184
)

// The added imports follow the guest's, so its own functions move up.
func (m *module) refuelFunction() int { return m.imported }
func (m *module) grownFunction() int  { return m.imported + 1 }

func (m *module) renumber(function int) int {
	if function < m.imported {
		return function
	}
	return function + 2
}

func (m *module) fuelGlobal() int  { return m.globals }
func (m *module) stackGlobal() int { return m.globals + 1 }

// addMeter adds the imports and globals.
func (m *module) addMeter() {
	i32 := string([]byte{typeI32})
	t := m.typeSection.add(funcType{i32, i32}.encode()...)
	for _, name := range []string{Refuel, Grown} {
		m.importSection.add(appendU32(append(appendSized(appendSized(nil, HostModule), name), kindFunction), t)...)
	}
	for _, initial := range []int{Fuel, stackSize} {
		m.globalSection.add(code{typeI32, 1}.constant(initial).op(opEnd)...)
	}
}

// code is a run of instructions under construction.
type code []byte

func (c code) op(ops ...byte) code         { return append(c, ops...) }
func (c code) indexed(op byte, i int) code { return appendU32(append(c, op), i) }
func (c code) constant(n int) code         { return appendSigned(append(c, opI32Const), n) }
func (c code) get(global int) code         { return c.indexed(opGlobalGet, global) }
func (c code) set(global int) code         { return c.indexed(opGlobalSet, global) }
func (c code) subtract(global, n int) code { return c.get(global).constant(n).op(opI32Sub).set(global) }
func (c code) add(global, n int) code      { return c.get(global).constant(n).op(opI32Add).set(global) }

func fuelFor(instructions int) int { return min(1+instructions/instructionsPerFuel, Fuel) }

// refuelIfNegative calls the host if the top of the stack is negative.
func (m *module) refuelIfNegative(c code) code {
	return c.constant(0).op(opI32LtS, opIf, typeEmpty).
		get(m.stackGlobal()).indexed(opCall, m.refuelFunction()).set(m.fuelGlobal()).
		op(opEnd)
}

// chargeLoop appends a charge whose amount is not known yet, and returns where setCharge must put it.
func (m *module) chargeLoop(c code) (_ code, amount int) {
	c = c.get(m.fuelGlobal()).op(opI32Const)
	amount = len(c)
	c = c.op(0, 0, 0, opI32Sub).set(m.fuelGlobal()).get(m.fuelGlobal())
	return m.refuelIfNegative(c), amount
}

func (c code) setCharge(at, instructions int) {
	n := fuelFor(instructions)
	c[at], c[at+1], c[at+2] = byte(n)|0x80, byte(n>>7)|0x80, byte(n>>14)
}

// chargeLength charges for the length at the top of the stack, and leaves it there.
func (m *module) chargeLength(c code, scratch int) code {
	c = c.indexed(opLocalSet, scratch).
		get(m.fuelGlobal()).indexed(opLocalGet, scratch).constant(bulkShift).op(opI32ShrU, opI32Sub).
		set(m.fuelGlobal()).get(m.fuelGlobal())
	return m.refuelIfNegative(c).indexed(opLocalGet, scratch)
}

func (m *module) charge(c code, instructions int) code {
	return m.refuelIfNegative(c.subtract(m.fuelGlobal(), fuelFor(instructions)).get(m.fuelGlobal()))
}

// enclose appends f's body, with what it pays on entry and on return.
func (m *module) enclose(c code, f *function) code {
	frame := frameOverhead + 8*f.locals + f.instructions/4
	switch {
	case f.calls > 0:
		c = c.subtract(m.fuelGlobal(), fuelFor(f.weight)).subtract(m.stackGlobal(), frame)
		c = m.refuelIfNegative(c.get(m.fuelGlobal()).get(m.stackGlobal()).op(opI32Or))
	case f.weight > smallLeaf:
		c = m.charge(c, f.weight)
	}
	// The block takes the place of the function's own label, so every way out passes its end.
	c = m.appendResultType(c.op(opBlock), f.results).op(f.out...)
	if f.calls > 0 {
		c = c.add(m.stackGlobal(), frame)
		if f.instructions > smallBody {
			// A deep recursion pays on the way down for work that it may do on the way up.
			c = m.charge(c, f.instructions)
		}
	}
	return c.op(opEnd)
}

func (m *module) appendResultType(c code, results string) code {
	switch len(results) {
	case 0:
		return c.op(typeEmpty)
	case 1:
		return c.op(results[0])
	}
	if _, ok := m.resultTypes[results]; !ok {
		m.resultTypes[results] = m.typeSection.add(funcType{results: results}.encode()...)
	}
	return appendSigned(c, m.resultTypes[results])
}

// reference returns a global that refers to the function. It stands in for
// ref.func, for which wazero keeps a new allocation each time it runs.
func (m *module) reference(function int) int {
	if _, ok := m.references[function]; !ok {
		atMost(len(m.references)+1, maxGlobals, "functions named by ref.func")
		m.references[function] = m.globalSection.add(code{typeFuncref, 0}.indexed(opRefFunc, function).op(opEnd)...)
	}
	return m.references[function]
}
