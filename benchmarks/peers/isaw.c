/* I-SAW on the four-player entry games, one group a vector lane: a ceiling for a general engine.

   A past round is one of 16 cases (other entrants, gamble, sign), so a player's memory is four bits a round, and a
   draw from it is a shift and a lookup in a register, with no gather. A 32-bit random number makes two uniforms. */

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __AVX512F__
#define LANES 16
#else
#define LANES 8
#endif
#define PLAYERS 4
#define ROUNDS 50
#define BLOCK 25
#define INLINE static inline __attribute__((always_inline))
#define FLOATS(x) __builtin_convertvector((Int)(x), Float)
#define INTS(x) __builtin_convertvector(x, Int)

typedef float Float __attribute__((vector_size(4 * LANES)));
typedef int32_t Int __attribute__((vector_size(4 * LANES)));
typedef uint32_t Bits __attribute__((vector_size(4 * LANES)));
typedef struct { Bits a, b, c, d; } Generator;
typedef struct { Float halves[2]; } Table;
typedef struct {
    Float explores, exploits, sample_weight, w, rho, stretch, log_pi;
    Float inertia, mean_gap, last_risky, sum_risky;
    Int second, third, entered;
    Bits memory[(ROUNDS + 7) / 8];
} Player;

static const Float ZERO = {0};
static const float UNIT = 1.0f / 65536;

INLINE Bits next(Generator *g) { /* xoshiro128++, of Blackman and Vigna */
    Bits sum = g->a + g->d, result = (sum << 7 | sum >> 25) + g->a, shifted = g->b << 9;
    g->c ^= g->a, g->d ^= g->b, g->b ^= g->c, g->a ^= g->d, g->c ^= shifted;
    g->d = g->d << 11 | g->d >> 21;
    return result;
}

INLINE Float uniform(Generator *g) { return (FLOATS(next(g) >> 9) + 0.5f) * 0x1p-23f; }
INLINE Float only(Int mask, Float x) { return (Float)(mask & (Int)x); }
INLINE Float magnitude(Float x) { return (Float)((Int)x & 0x7fffffff); }
INLINE Float look_up(const Table *table, Int at) { return __builtin_shuffle(table->halves[0], table->halves[1], at); }

INLINE Float power_of_two(Float x) { /* for x from -126 to 0, to within 2e-5 */
    Int whole = INTS(x - 0.5f);
    Float f = x - FLOATS(whole);
    Float near = 1 + f * (0.6931210f + f * (0.2402235f + f * (0.0559220f + f * 0.0096664f)));
    return (Float)((Bits)near + ((Bits)whole << 23));
}

/* The edge of entering in a past round. One uniform, in 65,536ths, says both whether it is the last and which if not. */
INLINE Float recall(const Player *p, Bits draw, int t, Float scale, const Table *edges) {
    Int age = INTS((FLOATS(draw) - p->rho) * scale);
    Int when = t - 1 - (age & ~(age >> 31));
    Bits word = p->memory[0];
    for (int later = 1; later <= (t - 1) >> 3; later++) {
        Bits there = (Bits)(when >= 8 * later);
        word = (word & ~there) | (p->memory[later] & there);
    }
    return look_up(edges, (Int)(word >> (Bits)((when & 7) << 2)));
}

INLINE void start(Player *p, Generator *g) {
    Float eps = 0.28f * uniform(g), rho = 0.4f * uniform(g), pi = 0.4f * uniform(g);
    Int mu = 1 + INTS(2.9999998f * uniform(g));
    memset(p, 0, sizeof *p);
    p->w = uniform(g), p->sample_weight = (1 - p->w) / FLOATS(mu), p->second = mu > 1, p->third = mu > 2;
    p->explores = 0.66f * eps / UNIT, p->exploits = (1 - eps) / UNIT;
    p->rho = rho / UNIT - 0.5f, p->stretch = UNIT / (1 - rho), p->mean_gap += 4e-5f;
    for (int lane = 0; lane < LANES; lane++) p->log_pi[lane] = log2f(pi[lane]);
}

INLINE Int choose(const Player *p, Generator *g, int t, Float sum_safe, const Table *edges) {
    Bits one = next(g), two = next(g);
    Float scale = p->stretch * (float)t, sample = recall(p, one >> 16, t, scale, edges);
    sample += only(p->second, recall(p, one & 0xffff, t, scale, edges));
    sample += only(p->third, recall(p, two >> 16, t, scale, edges));
    Float edge = p->sample_weight * sample + p->w * (p->sum_risky - sum_safe) * (1.0f / t);
    Float best = only(edge > 0, ZERO + 0.5f) + only(edge >= 0, ZERO + 0.5f);
    Float chance = p->explores + p->exploits * (best + only(p->entered, p->inertia) - p->inertia * best);
    return FLOATS(two & 0xffff) + 0.5f < chance;
}

INLINE void play(Generator *g, float ph, const Table *risky, const Table *safe, const Table *edges, float k, double *out) {
    Player players[PLAYERS];
    Float last_safe = ZERO, sum_safe = ZERO;
    for (int i = 0; i < PLAYERS; i++) start(players + i, g);
    for (int block = 0; block < 2; block++) {
        Int entries = {0}, squares = {0}, switches = {0};
        for (int t = block * BLOCK; t < (block + 1) * BLOCK; t++) {
            Int entrants = {0};
            for (Player *p = players; p < players + PLAYERS; p++) {
                Int enters = t ? choose(p, g, t, sum_safe, edges) : uniform(g) < 0.66f;
                if (t) switches -= enters ^ p->entered;
                p->entered = enters, entrants -= enters;
            }
            Bits luck = next(g);
            Int nature = ((FLOATS(luck >> 8) < ph * 0x1p24f) & 4) | (Int)(luck & 8);
            Float stays = look_up(safe, nature);
            float share = t ? 1.0f / t : 0;
            Float safe_gap = magnitude(last_safe - stays) + magnitude(sum_safe * share - stays);
            for (Player *p = players; p < players + PLAYERS; p++) {
                Int seen = nature | (entrants + p->entered);
                Float paid = look_up(risky, seen); /* gaps are kept four times too large, which surprise ignores */
                Float gap = safe_gap + magnitude(p->last_risky - paid) + magnitude(p->sum_risky * share - paid);
                p->inertia = power_of_two(p->log_pi * gap / (p->mean_gap + gap));
                p->mean_gap += 0.02f * (gap - p->mean_gap), p->last_risky = paid, p->sum_risky += paid;
                p->memory[t >> 3] |= (Bits)seen << 4 * (t & 7);
            }
            last_safe = stays, sum_safe += stays, entries += entrants, squares += entrants * entrants;
        }
        int entered = 0, squared = 0, switched = 0;
        for (int lane = 0; lane < LANES; lane++)
            entered += entries[lane], squared += squares[lane], switched += switches[lane];
        out[block] += (double)entered / BLOCK;
        out[2 + block] += (10.0 * entered - k * squared) / BLOCK;
        out[4 + block] += (double)switched / (BLOCK - 1 + block);
    }
}

/* `games` is [game][k, ph, h, l, s], and `out` is [game][entry, efficiency, alternation][block], starting at zero. */
void isaw(const float *games, int count, int groups, const uint32_t *states, double *out) {
    Generator g;
    memcpy(&g, states, sizeof g);
    for (; count--; games += 5, out += 6) {
        Table risky, safe, edges;
        for (int at = 0; at < 2 * LANES; at++) {
            float gamble = games[at & 4 ? 2 : 3], enters = 10 - games[0] * ((at & 3) + 1) + gamble;
            float stays = floor(fabs((double)gamble / games[4]) + 0.5 + 1e-9) * (at & 8 ? 1 : -1);
            risky.halves[at / LANES][at % LANES] = enters, safe.halves[at / LANES][at % LANES] = stays;
            edges.halves[at / LANES][at % LANES] = enters - stays;
        }
        for (int done = 0; done < groups; done += LANES) play(&g, games[1], &risky, &safe, &edges, games[0], out);
        for (int at = 0; at < 6; at++) out[at] /= PLAYERS * groups;
    }
}
