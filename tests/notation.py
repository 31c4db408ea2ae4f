"""Examples of every notation that the checker reads or refuses, one to a line."""

# ruff: noqa: E501

GIVEN = r"""<!-- given: x, y \in \mathbb{R}, a, b > 0, 0 < p < 1, n \in \mathbb{N}
u, v \in \mathbb{R}^d, A, B \in \mathbb{R}^{d \times d}, S \in \mathbb{R}^{d \times d}, S \succ 0
c_i \in \mathbb{R}, i, j = 1, \dots, n, f(x) = x^3 -->
"""

# The last side of each is made false by doubling it and adding 1.
NUMBERS = r"""
\frac12 + \dfrac{1}{3} + \tfrac16 = 1
\frac ab \cdot b = a
{a \over b} \times b = a
a \div b = a / b
2 \cdot -x = -2x
0.1 + .2 = 0.3
x^23 = 3x^2
\sqrt[3]{-8} + \sqrt4 = 0
\sqrt{x^2} = |x|
\left| x \right| \lvert y \rvert = |x||y|
\big| |x| - |y| \big|^2 = \Bigl( |x| - |y| \Bigr)^2
\lfloor \log_2 8 \rfloor + \lceil 1/3 \rceil = 4
\ln 2\pi = \ln 2 + \ln \pi
\ln ab = \log a + \log{b}
\ln^2 a = (\ln a)^2
\ln a^2 = 2 \ln a
\ln(a) b = b \ln a
\exp\{x\} \exp[y] = \mathrm{e}^{x + y}
\sin 2x = 2 \sin x \cos x
\sin^2 x + \cos^2(x) = 1
\sec^2 x - \tan^2 x = 1
\cot a \sin a \csc a = \cos a \csc a
\cosh^2 x - \sinh^2 x = 1
\tanh x = \frac{e^{2x} - 1}{e^{2x} + 1}
4 \arctan 1 + \arcsin p + \arccos p = \frac{3\pi}{2}
\operatorname{sign}(x) |x| = x
\Gamma(n + 1) = n!
(n + 1)! = (n + 1) \, n!
\binom{n}{2} = \frac{n(n-1)}{2}
\max(x, y) + \min\{x, y\} = x + y
\max_i c_i = -\min_{1 \le j \le n} (-c_j)
\max_{t \in [0, 1]} t(1 - t) = \frac14
\arg\min_t (t - x)^2 = x
\operatorname*{arg\,max}_{k \in \{1, 2, 3\}} k(4 - k) = 2
\sum_{k=1}^n k^2 = \frac{n(n+1)(2n+1)}{6}
\sum\limits_{i,j=1}^n c_i c_j = \Big( \sum_i c_i \Big)^2
\sum_{i \ne j} c_i c_j = 2 \sum_{1 \le i < j \le n} c_i c_j
c_i + \sum_{j \ne i} c_j = \sum_j c_j
\sum_{i : c_i > 0} c_i = \sum_i c_i \mathbf{1}[c_i > 0]
\sum_{\substack{i=1 \\ i \ne 1}}^n 1 = n - 1
\sum_{k \in \{2, 5\}} k + \sum_{k \in [3]} k = 13
\prod_i e^{c_i} \prod_i 2 = 2^n e^{\sum_i c_i}
\sum_{k=1}^\infty \frac{1}{k^2} = \frac{\pi^2}{6}
\sum_{k=1}^\infty \frac{(-1)^{k+1}}{k} = \ln 2
\sum_{k=1}^{\infty} k p (1 - p)^{k-1} = 1/p
\sum_{k=0}^\infty \frac{p^k}{k!} = e^p
a + ap + ap^2 + \dots = \frac{a}{1 - p}
1 \cdot 2 \cdots n = n!
c_1 c_2 \cdots c_n \cdot 2 = 2 \prod_i c_i
\sum_{k \ge 1} 2^{-k} = 1
\lim_{m \to \infty} \sum_{k=0}^m 2^{-k} = 2
\sum_j \delta_{ij} c_j = c_i
c_1 + c_2 + \cdots + c_n = \sum_i c_i
\mathbb{1}\{x > 0\} + \mathbb{I}(x \le 0) + 1_{\{a > 0\}} + [b > 0] = 3
\begin{cases} x, & x \ge 0 \\ -x, & x < 0 \end{cases} = |x|
\lim_{k \to \infty} \left( 1 + \frac{p}{k} \right)^k = e^p
\lim_{h \to 0} \frac{f(x + h) - f(x)}{h} = f'(x)
\lim_{h \to 0^+} h^h = 1
f(x + 1) - y(x + 1) = (x + 1)^3 - xy - y
f''(x) + f^{\prime}(2) = 6x + 12
\frac{d}{dx} x \sin x = \sin x + x \cos x
\frac{\mathrm{d}^2}{\mathrm{d}x^2} \left[ x^4 \right] = 12x^2
\frac{df}{dx} = 3x^2
\frac{d}{dx} |x| = \operatorname{sgn} x
\frac{\partial^2}{\partial x \partial y} x^2 y^2 = 4xy
\left. \frac{d}{dx} x^2 \right|_{x=3} = 6
\frac{\partial}{\partial c_j} \sum_i c_i^2 = 2c_j
\int_0^a t^2 + 1 \, dt = \frac{a^3}{3} + a
\int_0^1 \frac{1}{\sqrt{t}} \, dt = 2
\int_{-1}^{2} |t| \, dt = 2.5
\int_0^\pi \sin t \, dt = \left[ -\cos t \right]_0^\pi
\int_{-\infty}^\infty e^{-(t - x)^2 / (2a^2)} dt = a \sqrt{2\pi}
u^T v + u^\top v + u^{\mathsf{T}} v = 3 \langle u, v \rangle
u \cdot v = \sum_{k=1}^d u_k v_k
\|u\|_2^2 + ||u||^2 = 2 \lVert u \rVert^2
\left\| u \right\|_1 = \sum_{k=1}^d |u_k|
\|u\|_\infty = \max_{1 \le k \le d} |u_k|
\|A\|_F^2 = \operatorname{tr}(A^\top A)
\det(AB) = \det A \det B
\text{Tr}(\operatorname{diag}(u)) = \sum_{k=1}^d u_k
(AB)_{11} - A_{1,1} B_{11} = \sum_{k=2}^d A_{1k} B_{k1}
\begin{vmatrix} a & b \\ x & y \end{vmatrix} = ay - bx
""".strip().splitlines()

# Each of these is a true statement, and then a false one.
PAIRS = r"""
(AB)^T = B^T A^T ;; (AB)^T = A^T B^T
(AB)^{-1} = B^{-1} A^{-1} ;; (AB)^{-1} = A^{-1} B^{-1}
(S + aI)^{-1} S = I - a (S + a I_d)^{-1} ;; (S + aI)^{-1} S = I
A A^+ A = A ;; A A^\dagger = A
A^2 u = A(Au) ;; A^3 u = A(Au)
u \odot v = \operatorname{diag}(u) v ;; u \odot v = \operatorname{diag}(u) u
\nabla_u \, u^T A u = (A + A^T) u ;; \nabla_u \, u^T A u = 2Au
\nabla_u^2 (u^T S u) = 2S ;; \nabla_u^2 (u^T S u) = S
\frac{\partial}{\partial u} Au = A ;; \frac{\partial}{\partial u} Au = A^T
\nabla_A \operatorname{tr}(AB) = B^T ;; \nabla_A \operatorname{tr}(AB) = B
A^T A \succeq 0 ;; A \succeq 0
u - u = \mathbf{0} ;; u = \mathbf{0}
\begin{pmatrix} 1 & x \\ 0 & 1 \end{pmatrix} (y, 1)^T = \begin{bmatrix} x+y \\ 1 \end{bmatrix} ;; (x, y) = (y, x)
|u^T v| \leq \|u\| \|v\| ;; |u^T v| \geq \|u\| \|v\|
1 + x \leqslant e^x ;; 1 + x < e^x
p(1 - p) \le \frac14 ;; p(1 - p) \lt \frac14
e^x > 0 ;; x^2 > 0
a \ne 0 ;; x \neq 0
\pi \approx 3.14 ;; \pi \approx 3.15001
p^2 \in (0, 1) ;; 2p \in [0, 1]
\ln a^2 = 2 \ln a ;; \ln x^2 = 2 \ln x
\sum_{k=0}^\infty p^k = \frac{1}{1-p} ;; \sum_{k=0}^\infty a^k = \frac{1}{1-a}
x > 2 \implies x^2 > 4 ;; x > 2 \iff x^2 > 4
2x + 1 = 7 \Rightarrow 2x = 6 \Rightarrow x = 3 ;; 2x + 1 = 7 \Rightarrow 2x = 8
x^2 = 4 \implies |x| = 2 ;; x^2 = 4 \implies x = 2
3x = 0 \iff x = 0 ;; xy = 0 \implies x = 0
g(x) = x^2 \implies g'(x) = 2x ;; g(x) = x^2 \implies g'(x) = x
s^2 = a + b, \quad s \le \sqrt a + \sqrt b ;; s^2 = a + b, \quad s \le \sqrt a
\boxed{x + x \stackrel{(a)}{=} 2x} ;; \boxed{x + x \overset{!}{=} 3x}
x := 2a, \quad x \equiv a + a ;; x \coloneqq 2a, \quad x = a
2·x − x ≤ x ;; 2·x − x ≤ 0
x = x \quad \text{for all } x \in \mathbb{R} ;; x = x \quad \text{and} \quad x = y
x = x \qquad (\text{trivially}) \\ y = y \quad (1) ;; x = x \\ y = -y
x + y &= x \\ &\quad + y ;; x + y &= x \\ &\quad - y
\forall x \in \mathbb{R}, x = x \quad [\text{as } 1 > 0] ;; x = x \hspace{1cm} x = y \text{.}
\text{gap} = a, \quad \text{gap} + 2\text{gap} = 3a ;; \text{gap} = a, \quad \text{gap} = 2a
x = x \quad \text{by}(3) ;; x = x \qquad \text{sign}(a) = 0
x &= x & y &= y ;; x &= x & y &= x
x \quad \text{(as it is)} \quad = x ;; x = x \quad \text{(a reason)} \quad = y
\text{total cost} = a + b, \quad \text{total cost} > a ;; \text{cost} = a + b, \quad \text{cost} < a
\newcommand{\sq}[1]{\left(#1\right)^2} \sq{x + y} \ge 0 ;; \def\two{2} \two = 3
""".strip().splitlines()

# The declarations, a true statement and a false one.
DECLARED = r"""
\hat{x}, \bar x, \tilde{x}, x', x^*, x_0 > 0 ;; \hat x + x' + x^\star + x_0 > x_0 ;; \hat x = \overline{x}
\boldsymbol{\theta} \in \mathbb{R}^3, \theta \in \mathbb{R} ;; \bm\theta^T \bm\theta \ge 0 ;; \theta = \|\bm\theta\|
x^{(i)} \in \mathbb{R}^2, m \in \mathbb{N} ;; \sum_{i=1}^m x^{(i)T} x^{(i)} \ge (x_1^{(1)})^2 ;; x^{(1)} = x^{(2)}
\epsilon \in (0, 1] ;; \varepsilon^2 \le \epsilon ;; \varepsilon^2 < \epsilon
k \in \mathbb{Z} ;; k^2 \ge k ;; k^3 \ge k
k \in \mathbb{N}_0 ;; 2^k > k ;; k \ge 1
x \in \mathbb{R}_{\ge 0}^3, y \in \mathbb{R}^+ ;; y x_1 \ge 0 ;; y x_1 > 0
y_i \in \{-1, +1\} ;; y_i^2 = 1 ;; y_i = 1
x \in \{0, 1\}^d ;; \|x\|^2 = \|x\|_1 ;; \|x\| = \|x\|_1
0 < a < b < 1 ;; a^2 < b ;; b^2 < a
n, k \in \mathbb{N}, k \le n ;; \binom nk \ge 1 ;; \binom nk \ge n
w \in \mathbb{R}^3, \|w\| = 1 ;; w^T w = 1 ;; |w_1| \le 0.5
w \in \mathbb{R}^3, \|w\| \le 1 ;; w^T w \le 1 ;; w^T w \le 0.999
x_i \in \mathbb{R}^2, \|x_i\| = 1, n \in \mathbb{N} ;; \sum_{i=1}^n x_i^T x_i = n ;; x_1^T x_2 = 1
q \in \mathbb{R}^n, i = 1, \dots, n, q_i > 0, \sum_i q_i = 1 ;; \|q\|^2 \le 1 ;; \|q\|^2 \le 1/n
x_i \in \mathbb{R}^2, R > 0, \|x_i\| \le R ;; \|x_1\| + \|x_2\| \le 2R ;; \|x_1\| + \|x_2\| \le R
x \in \mathbb{R}^2, i \in [2], M > 0, |x_i| \le M ;; \|x\|_\infty \le M ;; \|x\| \le M
x \in \mathbb{R}^n, y \in \{\pm 1\} ;; \sum_i y^2 x_i^2 = \|x\|^2 ;; \sum_i y x_i^2 = \|x\|^2
x \in [0, 1], y \in \mathbb{R} ;; x = 2y \implies y \le 1/2 ;; x = 2y \implies y \le 1/4
x_i \in \mathbb{R}, i \in [n] ;; \sum 2x_i = 2 \sum x_i ;; \sum x_i^2 = \left( \sum x_i \right)^2
w_t, g \in \mathbb{R}^2, w_{t+1} = w_t - g ;; g^T w_{t+1} \le g^T w_t ;; w_{t+1} = w_t
\sigma > 0 ;; \frac{\partial}{\partial \sigma^2} \ln \sigma = \frac{1}{2\sigma^2} ;; \frac{d}{d\sigma^2} \sigma = 1
P(A), P(B \mid A) \in (0, 1) ;; P(B | A) P(A) \le P(A) ;; P(B | A) \le P(A)
X \text{ random}, \mathrm{Bias}(X) = E[X] - 1 ;; E[(X - 1)^2] = \mathrm{Var}(X) + \mathrm{Bias}(X)^2 ;; E[X^2] = \mathrm{Bias}(X)^2
A, B \in \{0, 1\}, A, B \text{ random} ;; P(A | B) = \frac{P(B | A) P(A)}{P(B)} ;; P(A | B) = P(B | A)
a_{ij} \in \mathbb{R}, i, j \in [n] ;; \sum_i \sum_j a_{ij} = \sum_{i,j} a_{ji} ;; a_{ij} = a_{ji}
A \in \mathbb{R}^{3 \times 3}, A = A^T ;; A_{12} = A_{21} ;; A_{12} = A_{13}
f, g : \mathbb{R} \to \mathbb{R}, x \in \mathbb{R} ;; \frac{d}{dx} f(g(x)) = f'(g(x)) g'(x) ;; \frac{d}{dx} f(x) g(x) = f'(x) g'(x)
f : \mathbb{R}^2 \to (0, 1), w \in \mathbb{R}^2 ;; \nabla_w \ln f(w) = \nabla f(w) / f(w) ;; f(w) > 0.5
w, h \in \mathbb{R}^2, J(w) = \|w\|^2 ;; J(w + h) \ge J(w) + \nabla J(w)^T h ;; J(w + h) = J(w) + \nabla J(w)^T h
w \in \mathbb{R}, z = 2w, L = z^2 ;; \frac{dL}{dw} = \frac{dL}{dz} \frac{dz}{dw} ;; \frac{dL}{dw} = \frac{dL}{dz}
T \in \mathbb{N}, w \in \mathbb{R}^3 ;; 2^T w^T w \ge 2 w^\top w ;; 2^T = 2
X, Y \text{ random} ;; \mathrm{Cov}(X, Y) = E[XY] - E[X] E[Y] ;; E[XY] = E[X] E[Y]
X, Y \text{ random} ;; E[E[Y \mid X]] = E[Y] ;; E[Y | X] = E[Y]
X, Y \sim \text{any} ;; \mathrm{Var}(X + Y) = \mathrm{Var}(X) + \mathrm{Var}(Y) ;; E[X^2] = E[X]^2
X \text{ random}, X \ge 0, t > 0 ;; P(X \ge t) \le E[X] / t ;; \Pr[X \ge t] \le E[X] / t^2
X_i \sim \text{any}, \mu = E[X_i], n \in \mathbb{N} ;; E\left[ \frac1n \sum_{i=1}^n X_i \right] = \mu ;; E[X_1 X_2] = E[X_1^2]
X \sim \text{any}, \mathbb{E}[X] = 0 ;; \operatorname{Var}[X] = \mathbb{E}[X^2] ;; \mathbb{E}[X^3] = 0
s \in \mathbb{R}, X \sim N(0, 1) ;; E[e^{sX}] = e^{s^2/2} ;; E[X] = 0 \quad \text{Var}(X) = 4
X \sim \mathrm{Unif}(0, 2), Y \sim \mathrm{Exp}(2) ;; E[XY] = 1/2 ;; \mathrm{Var}(X) = 1/12
\lambda > 0, X \sim \mathrm{Poisson}(\lambda) ;; \mathrm{Var}(X) = \lambda ;; E[X^2] = \lambda^2
A, B \sim \mathrm{Bernoulli}(0.3) ;; P(A \mid B) P(B) = P(A \cap B) ;; P(A, B) = P(A)
""".strip().splitlines()

# A formula, and words of the message that refuses it.
REFUSED = r"""
z + 1 = 1 + z ;; z has not been declared
\foo{x} = x ;; \foo
x \pm y = x ;; \pm
1/2a = a ;; ambiguous
\ln a / 2 = a ;; ambiguous
\ln(a)^2 = a ;; ambiguous
\log p (1 - p) = a ;; ambiguous
\sin^{-1} p = a ;; ambiguous
2\frac12 = 1 ;; ambiguous
\sum_i c_i + c_i = a ;; ambiguous
\prod_i c_i \cdot a = a ;; ambiguous
|A| = a ;; ambiguous
\|A\|_2 = a ;; ambiguous
\sum_k k = a ;; range of the index k
\sum_{k=1}^a k = a ;; whole number
u + A = u ;; adds a vector of length
u v = a ;; multiplies a vector
u_{d+1} = a ;; runs from 1 to
f(x, y) = a ;; function of x
\int x \, dx = a ;; both its limits
\int_0^1 x = a ;; its dx
(x + y = a ;; claims nothing
x + = a ;; ends too soon
x^{2 = a ;; never closed
\sin x \approx x ;; only before a numeral
x \propto y ;; cannot be evaluated
1 + 3 + \dots + n = a ;; does not lead up
1 + p + p^3 + \dots = a ;; one ratio
\dots + p = a ;; dots cannot be read
\min_u \|u\| = 0 ;; vector u
\frac{1}{x - x} = 1 ;; divides by zero
x^2 ;; claims nothing
E[x] = x ;; nothing in it is random
f(1 - f) = a ;; ambiguous
\frac{d}{dx} (x + 1) x = a ;; ambiguous
""".strip().splitlines()
