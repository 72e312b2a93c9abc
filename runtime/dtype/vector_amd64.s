#include "textflag.h"

// Leaf 1 has OSXSAVE (27), AVX (28) and F16C (29) in CX; XCR0 says whether the
// system saves the vector registers; leaf 7 has AVX2 (5) in BX.
TEXT ·detectVectors(SB), NOSPLIT, $0-1
	MOVB  $0, ret+0(FP)
	XORL  AX, AX
	CPUID
	CMPL  AX, $7
	JB    done
	MOVL  $1, AX
	CPUID
	NOTL  CX
	TESTL $(7<<27), CX
	JNZ   done
	XORL  CX, CX
	XGETBV
	NOTL  AX
	TESTL $6, AX
	JNZ   done
	MOVL  $7, AX
	XORL  CX, CX
	CPUID
	TESTL $(1<<5), BX
	SETNE ret+0(FP)

done:
	RET

TEXT ·widenF16(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ groups+16(FP), CX

loop:
	VCVTPH2PS (SI), Y0
	VMOVDQU   Y0, (DI)
	ADDQ      $16, SI
	ADDQ      $32, DI
	DECQ      CX
	JNZ       loop
	VZEROUPPER
	RET

TEXT ·widenBF16(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ groups+16(FP), CX

loop:
	VPMOVZXWD (SI), Y0
	VPSLLD    $16, Y0, Y0
	VMOVDQU   Y0, (DI)
	ADDQ      $16, SI
	ADDQ      $32, DI
	DECQ      CX
	JNZ       loop
	VZEROUPPER
	RET

TEXT ·narrowF16(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ groups+16(FP), CX

loop:
	VMOVDQU   (SI), Y0
	VCVTPS2PH $0, Y0, (DI) // 0 is nearest, ties to even
	ADDQ      $32, SI
	ADDQ      $16, DI
	DECQ      CX
	JNZ       loop
	VZEROUPPER
	RET

// This is roundBF16 on 8 lanes.
TEXT ·narrowBF16(SB), NOSPLIT, $0-24
	MOVQ     dst+0(FP), DI
	MOVQ     src+8(FP), SI
	MOVQ     groups+16(FP), CX
	VPCMPEQD Y5, Y5, Y5
	VPSRLD   $31, Y5, Y6       // 1
	VPSRLD   $17, Y5, Y5       // 0x7FFF
	VPSLLD   $22, Y6, Y7       // the bit that makes a NaN quiet

loop:
	VMOVDQU      (SI), Y0
	VPSRLD       $16, Y0, Y1
	VPAND        Y6, Y1, Y1
	VPADDD       Y5, Y1, Y1
	VPADDD       Y0, Y1, Y1
	VCMPPS       $3, Y0, Y0, Y2 // 3 is unordered: the NaNs
	VPOR         Y7, Y0, Y0
	VBLENDVPS    Y2, Y0, Y1, Y1
	VPSRLD       $16, Y1, Y1
	VEXTRACTI128 $1, Y1, X2
	VPACKUSDW    X2, X1, X1
	VMOVDQU      X1, (DI)
	ADDQ         $32, SI
	ADDQ         $16, DI
	DECQ         CX
	JNZ          loop
	VZEROUPPER
	RET
